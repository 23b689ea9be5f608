/* The arithmetic that window features share.
 *
 * Samples are at most 8191 in size and a window at most 4096 long, so a feature fits 32 bits, a
 * sum of products 48, and the workings 64.
 */
#ifndef LUFE_WINDOW_MATH_H
#define LUFE_WINDOW_MATH_H

#include "lufe_base.h"
#include "lufe_window_types.h"

/* A function that many features call, and that some models do not call at all. */
#ifdef __GNUC__
#define LUFE_SHARED static __attribute__((noinline, unused))
#else
#define LUFE_SHARED static inline
#endif

LUFE_INLINE int16_t lufe_abs(int16_t value)
{
    return value < 0 ? (int16_t)-value : value;
}

LUFE_INLINE int16_t lufe_step(int16_t value, int16_t earlier)
{
    return (int16_t)(value - earlier);
}

LUFE_INLINE void lufe_add_wide(lufe_wide_t *sum, uint32_t low, uint16_t high)
{
    sum->low += low;
    sum->high = (uint16_t)(sum->high + high + (sum->low < low));
}

#ifdef LUFE_TUNED_AVR
#include "lufe_window_avr.h"
#else
LUFE_INLINE uint32_t lufe_high_half(uint64_t value)
{
    return (uint32_t)(value >> 32);
}

LUFE_INLINE int32_t lufe_product(int16_t x, int16_t y)
{
    return (int32_t)x * y;
}

LUFE_SHARED void lufe_add_product(lufe_wide_t *sum, int16_t x, int16_t y)
{
    const int32_t product = lufe_product(x, y);
    lufe_add_wide(sum, (uint32_t)product, product < 0 ? 0xffffu : 0);
}

LUFE_SHARED void lufe_add_sample_square(lufe_wide_t *sum, int16_t x)
{
    lufe_add_wide(sum, (uint32_t)lufe_product(x, x), 0);
}

/* `size` is below 2^24. It is squared in halves, since some chips have no wider product. */
LUFE_SHARED void lufe_add_square(lufe_wide_t *sum, uint32_t size)
{
    const uint32_t low = size & 0xffffu, high = size >> 16, middle = 2 * low * high;
    lufe_add_wide(sum, low * low, (uint16_t)(high * high));
    lufe_add_wide(sum, middle << 16, (uint16_t)(middle >> 16));
}

/* The sum of n wide pieces that are not negative. */
LUFE_SHARED int64_t lufe_wide_total(const lufe_wide_t *pieces, uint16_t n)
{
    lufe_wide_t total = {0, 0};
    for (; n > 0; n--, pieces++) {
        lufe_add_wide(&total, pieces->low, pieces->high);
    }
    return (int64_t)((uint64_t)total.high << 32 | total.low);
}

/* The covariance of n samples, times the square of n. */
LUFE_SHARED int64_t lufe_scatter(int64_t products, int32_t sum_x, int32_t sum_y, uint16_t n)
{
    return products * n - (int64_t)sum_x * sum_y;
}

/* The square root, rounded. */
LUFE_SHARED uint32_t lufe_root32(uint32_t rest)
{
    uint32_t root = 0;
    for (uint32_t bit = UINT32_C(1) << 30; bit != 0; bit >>= 2) {
        const uint32_t trial = root + bit;
        root >>= 1;
        if (rest >= trial) {
            rest -= trial;
            root += bit;
        }
    }
    return root + (rest > root);
}
#endif

/* Half the length of a vector of samples. */
LUFE_SHARED int16_t lufe_magnitude(int16_t x, int16_t y, int16_t z)
{
    const int32_t squares = lufe_product(x, x) + lufe_product(y, y) + lufe_product(z, z);
    return (int16_t)(((uint16_t)lufe_root32((uint32_t)squares) + 1u) >> 1);
}

/* The square root of the leading 4 bytes of a value that is not negative. */
LUFE_SHARED int32_t lufe_root(int64_t value)
{
    uint32_t high = lufe_high_half((uint64_t)value), low = (uint32_t)value;
    uint8_t shift = 0;
    for (; high != 0; high >>= 8) {
        low = (low >> 8) | (high << 24);
        shift += 4;
    }
    return (int32_t)(lufe_root32(low) << shift);
}

/* 256 log2(1 + value), within 5: a straight line between powers of two, bent by a parabola. */
LUFE_SHARED int16_t lufe_logarithm(uint64_t value)
{
    uint32_t high = lufe_high_half(value + 1), low = (uint32_t)value + 1;
    uint8_t octaves = 63;
    for (; high >> 24 == 0; low <<= 8) {
        high = (high << 8) | (low >> 24);
        octaves -= 8;
    }
    uint16_t leading = (uint16_t)(high >> 16);
    for (; leading < 0x8000u; leading = (uint16_t)(leading << 1)) {
        octaves--;
    }
    const uint8_t line = (uint8_t)(leading >> 7);
    const uint8_t parabola = (uint8_t)(line * (255 - line) >> 8);
    return (int16_t)(256 * octaves + line + (parabola * 90 >> 8));
}

/* 4096 above / below, rounded. Both lose their low bytes while the product would not fit. */
LUFE_SHARED int32_t lufe_ratio(int64_t above, uint64_t below)
{
    uint64_t size = (uint64_t)(above < 0 ? -above : above);
    for (; size >= UINT64_C(1) << 50; size >>= 8) {
        below >>= 8;
    }
    const int32_t ratio = (int32_t)((size * 4096 + below / 2) / below);
    return above < 0 ? -ratio : ratio;
}

/* Of n samples, with halves going up. The sum is raised so that no negative number is divided. */
LUFE_SHARED int16_t lufe_rounded_mean(int32_t sum, uint16_t n)
{
    return (int16_t)((int16_t)((uint32_t)(sum + n / 2 + INT32_C(8192) * n) / n) - 8192);
}

#endif
