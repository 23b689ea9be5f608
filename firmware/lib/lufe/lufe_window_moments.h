/* How lopsided and how spiky a signal is, from sums of its powers.
 *
 * The sums are moved to the rounded mean m by the binomial theorem. With at most 2048 samples each
 * result fits 64 bits, so it does no harm that the workings wrap round.
 */
#ifndef LUFE_WINDOW_MOMENTS_H
#define LUFE_WINDOW_MOMENTS_H

#include "lufe_window_math.h"

LUFE_SHARED void lufe_add_cube(uint64_t *sum, int16_t x)
{
    *sum += (uint64_t)((int64_t)lufe_product(x, x) * x);
}

LUFE_SHARED void lufe_add_fourth(uint64_t *sum, int16_t x)
{
    const uint32_t square = (uint32_t)lufe_product(x, x);
    *sum += (uint64_t)square * square;
}

LUFE_SHARED uint64_t lufe_power_total(const uint64_t *pieces, uint16_t n)
{
    uint64_t total = 0;
    for (; n > 0; n--) {
        total += *pieces++;
    }
    return total;
}

/* The sum of (x - m)^order over n samples. sums[i] is that of x^(i + 1). */
LUFE_SHARED uint64_t lufe_central(const uint64_t *sums, uint8_t order, int16_t m, uint16_t n)
{
    uint64_t total = n;
    uint8_t binomial = 1;
    for (uint8_t i = 0; i < order; i++) {
        binomial = (uint8_t)((uint8_t)(binomial * (order - i)) / (uint8_t)(i + 1));
        total = binomial * sums[i] - total * (uint64_t)(int64_t)m;
    }
    return total;
}

/* n times the variance, to which a squared sample step is added: a still channel has some too. */
LUFE_INLINE uint64_t lufe_variance(const uint64_t *sums, int16_t m, uint16_t n)
{
    return lufe_central(sums, 2, m, n) + n;
}

LUFE_SHARED int32_t lufe_crest(int32_t sum, int64_t squares, int32_t above, int32_t below, uint16_t n)
{
    const uint64_t sums[] = {(uint64_t)(int64_t)sum, (uint64_t)squares};
    const int16_t m = lufe_rounded_mean(sum, n);
    const int16_t peak = (int16_t)(above - m > below + m ? above - m : below + m);
    return lufe_logarithm((uint64_t)(uint32_t)(lufe_product(peak, peak) + 1) * n - 1) -
           lufe_logarithm(lufe_variance(sums, m, n) - 1);
}

LUFE_SHARED int32_t lufe_skewness(int32_t sum, int64_t squares, uint64_t cubes, uint16_t n)
{
    const uint64_t sums[] = {(uint64_t)(int64_t)sum, (uint64_t)squares, cubes};
    const int16_t m = lufe_rounded_mean(sum, n);
    const uint64_t variance = lufe_variance(sums, m, n);
    const uint32_t spread = (uint32_t)lufe_root((int64_t)(variance * n));
    return lufe_ratio((int64_t)(lufe_central(sums, 3, m, n) * n), variance * spread);
}

LUFE_SHARED int32_t lufe_kurtosis(int32_t sum, int64_t squares, uint64_t cubes, uint64_t fourths,
                                  uint16_t n)
{
    const uint64_t sums[] = {(uint64_t)(int64_t)sum, (uint64_t)squares, cubes, fourths};
    const int16_t m = lufe_rounded_mean(sum, n);
    return (int32_t)lufe_logarithm(lufe_central(sums, 4, m, n) + n - 1) + lufe_logarithm(n - 1u) -
           2 * (int32_t)lufe_logarithm(lufe_variance(sums, m, n) - 1);
}

#endif
