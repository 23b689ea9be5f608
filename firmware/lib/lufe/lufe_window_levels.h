/* Sums of samples and of their products, and the features of level and spread that they give.
 * `n` counts samples, or pieces in a function that ends in _total. Averages stay multiplied by it.
 */
#ifndef LUFE_WINDOW_LEVELS_H
#define LUFE_WINDOW_LEVELS_H

#include "lufe_window_math.h"

/* Unsigned, since a piece that restarts keep from being cut may wrap round. It is never read. */
LUFE_INLINE void lufe_add_to_sum(uint32_t *sum, int16_t x)
{
    *sum += (uint32_t)(int32_t)x;
}

LUFE_SHARED int32_t lufe_sum_total(const uint32_t *pieces, uint16_t n)
{
    uint32_t total = 0;
    for (; n > 0; n--) {
        total += *pieces++;
    }
    return (int32_t)total;
}

/* Of wide pieces that may be negative. */
LUFE_SHARED int64_t lufe_signed_total(const lufe_wide_t *pieces, uint16_t n)
{
    const int64_t sign = INT64_C(1) << 47;
    return (lufe_wide_total(pieces, n) ^ sign) - sign;
}

LUFE_SHARED int32_t lufe_std(int64_t squares, int32_t sum, uint16_t n)
{
    return lufe_root(lufe_scatter(squares, sum, sum, n));
}

/* A sample step is added to the spread, so that a still channel is no outlier. */
LUFE_SHARED int32_t lufe_log_std(int64_t squares, int32_t sum, uint16_t n)
{
    return lufe_logarithm((uint64_t)lufe_scatter(squares + n, sum, sum, n) - 1);
}

LUFE_SHARED int32_t lufe_relative_mean(int32_t sum, uint16_t n, int32_t mean)
{
    return sum - (int32_t)n * (int16_t)mean;
}

/* A sample step is added to each spread, so that a still channel gives zero. */
LUFE_SHARED int32_t lufe_correlation(int64_t scatter, int32_t std_x, int32_t std_y, uint16_t n)
{
    return lufe_ratio(scatter, (uint64_t)(uint32_t)(std_x + n) * (uint32_t)(std_y + n));
}

#endif
