/* How a signal moves from one sample to a later one: counts of events, and the slope. */
#ifndef LUFE_WINDOW_CHANGES_H
#define LUFE_WINDOW_CHANGES_H

#include "lufe_window_math.h"

/* Zero counts as positive. */
LUFE_INLINE bool lufe_differ_in_sign(int16_t a, int16_t b)
{
    return (a ^ b) < 0;
}

LUFE_INLINE bool lufe_below(int16_t a, int16_t b)
{
    return a < b;
}

LUFE_INLINE void lufe_count_if(uint16_t *count, bool happened)
{
    if (happened) {
        ++*count;
    }
}

LUFE_SHARED int32_t lufe_count_total(const uint16_t *pieces, uint16_t n)
{
    uint16_t total = 0;
    for (; n > 0; n--) {
        total = (uint16_t)(total + *pieces++);
    }
    return total;
}

LUFE_SHARED void lufe_add_to_ramp(lufe_ramp_t *ramp, int16_t x)
{
    ramp->count++;
    ramp->sums += ramp->sum += (uint32_t)(int32_t)x;
}

/* Each sample times twice its distance from the middle, over n pieces. With at most 512 samples
 * that fits 32 bits, so it does no harm that the workings wrap round. */
LUFE_SHARED int32_t lufe_slope(const lufe_ramp_t *pieces, uint16_t n)
{
    uint32_t sum = 0, sums = 0;
    uint16_t later = 0; /* samples that came after the piece in hand */
    for (; n > 0; n--, pieces++) {
        sum += pieces->sum;
        sums += pieces->sums + pieces->sum * later;
        later = (uint16_t)(later + pieces->count);
    }
    return (int32_t)(sum * later + sum - 2 * sums);
}

#endif
