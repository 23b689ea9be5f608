/* The statistics of a window. Each sees a sample once, in lufe_fold, and keeps a few running
 * values that lufe_finish turns into the feature. Averages stay multiplied by LUFE_WINDOW.
 *
 * Samples are at most 8191 in size and a window at most 4096 long, so a feature fits 32 bits and
 * its workings 64.
 */
#ifndef LUFE_STATISTICS_H
#define LUFE_STATISTICS_H

#include "lufe_base.h"

/* Constant false for a statistic that the model does not use, which removes its code. */
#define LUFE_IS(wanted) ((LUFE_STATISTICS_USED >> (wanted) & 1) && statistic == (wanted))
#define LUFE_IS_BAND ((LUFE_STATISTICS_USED >> LUFE_BAND1) != 0 && statistic >= LUFE_BAND1)

#define LUFE_MAX_NARROW 3
#define LUFE_MAX_WIDE 3

/* The square root, rounded. */
static inline uint32_t lufe_root32(uint32_t rest)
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

/* The square root of the leading 4 bytes of a value that is not negative. */
static inline int32_t lufe_root(int64_t value)
{
    uint32_t high = (uint32_t)((uint64_t)value >> 32), low = (uint32_t)value;
    uint8_t shift = 0;
    for (; high != 0; high >>= 8) {
        low = (low >> 8) | (high << 24);
        shift += 4;
    }
    return (int32_t)(lufe_root32(low) << shift);
}

/* The covariance, times the square of the window's length. */
static inline int64_t lufe_scatter(int64_t sum_xy, int32_t sum_x, int32_t sum_y)
{
    return sum_xy * LUFE_WINDOW - (int64_t)sum_x * sum_y;
}

/* In 4096ths. A sample step is added to each spread, so that a still channel gives zero. */
static inline int32_t lufe_correlation(const int32_t *sums, const int64_t *products)
{
    const int32_t spread_x = lufe_root(lufe_scatter(products[0], sums[0], sums[0])) + LUFE_WINDOW;
    const int32_t spread_y = lufe_root(lufe_scatter(products[1], sums[1], sums[1])) + LUFE_WINDOW;
    const uint64_t spreads = (uint64_t)((int64_t)spread_x * spread_y);
    const int64_t scatter = lufe_scatter(products[2], sums[0], sums[1]);
    const uint64_t size = (uint64_t)(scatter < 0 ? -scatter : scatter);
    const int32_t share = (int32_t)((size * 4096 + spreads / 2) / spreads);
    return scatter < 0 ? -share : share;
}

/* Takes in the sample at `position` in its window. Nothing need be cleared beforehand. */
LUFE_CALLED void lufe_fold(uint8_t statistic, int32_t *narrow, int64_t *wide, uint16_t position,
                           int16_t x, int16_t y)
{
    const bool first = position == 0;
#define LUFE_ADD(total, term) ((total) = (first ? 0 : (total)) + (term))

    if (LUFE_IS(LUFE_MEAN) || LUFE_IS(LUFE_STD) || LUFE_IS(LUFE_CORR)) {
        LUFE_ADD(narrow[0], x);
    }
    if (LUFE_IS(LUFE_RMS) || LUFE_IS(LUFE_STD) || LUFE_IS(LUFE_CORR)) {
        LUFE_ADD(wide[0], (int32_t)x * x);
    }
    if (LUFE_IS(LUFE_CORR)) {
        LUFE_ADD(narrow[1], y);
        LUFE_ADD(wide[1], (int32_t)y * y);
        LUFE_ADD(wide[2], (int32_t)x * y);
    }
    if (LUFE_IS(LUFE_MEAN_ABS)) {
        LUFE_ADD(narrow[0], x < 0 ? -x : x);
    }
    if ((LUFE_IS(LUFE_MAX) || LUFE_IS(LUFE_RANGE)) && (first || x > narrow[0])) {
        narrow[0] = x;
    }
    if (LUFE_IS(LUFE_MIN) && (first || x < narrow[0])) {
        narrow[0] = x;
    }
    if (LUFE_IS(LUFE_RANGE) && (first || x < narrow[1])) {
        narrow[1] = x;
    }
    if (LUFE_IS_BAND) {
        /* A Haar detail: the first half of a block, less the second. */
        const uint8_t half = (uint8_t)(1u << (statistic - LUFE_BAND1));
        const uint8_t place = (uint8_t)(position & (2u * half - 1));
        narrow[0] = (place == 0 ? 0 : narrow[0]) + (place < half ? x : -x);
        if (first) {
            wide[0] = 0;
        } else if (place == 2 * half - 1) {
            wide[0] += (int64_t)narrow[0] * narrow[0];
        }
    }
    if (LUFE_IS(LUFE_MEAN_ABS_DIFF) || LUFE_IS(LUFE_MAX_ABS_DIFF) || LUFE_IS(LUFE_DRIFT) ||
        LUFE_IS(LUFE_CROSSINGS) || LUFE_IS(LUFE_TURNS)) {
        /* These keep the sample before in narrow[1], and `turns` the step before in narrow[2]. */
        const int16_t before = first ? x : (int16_t)narrow[1];
        const int16_t step = (int16_t)(x - before), size = (int16_t)(step < 0 ? -step : step);
        int32_t total = first ? 0 : narrow[0];
        if (LUFE_IS(LUFE_MEAN_ABS_DIFF)) {
            total += size;
        } else if (LUFE_IS(LUFE_MAX_ABS_DIFF)) {
            total = size > total ? size : total;
        } else if (LUFE_IS(LUFE_DRIFT)) {
            total += step;
        } else if (LUFE_IS(LUFE_CROSSINGS)) {
            total += (x < 0) != (before < 0);
        } else if (LUFE_IS(LUFE_TURNS)) {
            total += position >= 2 && (step < 0) != (narrow[2] < 0);
            narrow[2] = step;
        }
        narrow[0] = total;
        narrow[1] = x;
    }
#undef LUFE_ADD
}

LUFE_CALLED int32_t lufe_finish(uint8_t statistic, const int32_t *narrow, const int64_t *wide)
{
    if (LUFE_IS(LUFE_STD)) {
        return lufe_root(lufe_scatter(wide[0], narrow[0], narrow[0]));
    }
    if (LUFE_IS(LUFE_RMS) || LUFE_IS_BAND) {
        return lufe_root(wide[0] * LUFE_WINDOW);
    }
    if (LUFE_IS(LUFE_CORR)) {
        return lufe_correlation(narrow, wide);
    }
    return LUFE_IS(LUFE_RANGE) ? narrow[0] - narrow[1] : narrow[0];
}

#endif
