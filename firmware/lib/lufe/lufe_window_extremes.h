/* The largest of a series, and when it first came. The smallest is the largest of its negative. */
#ifndef LUFE_WINDOW_EXTREMES_H
#define LUFE_WINDOW_EXTREMES_H

#include "lufe_window_math.h"

#define LUFE_FLOOR 16384 /* a height is a value plus this, so that an empty piece loses to any */

LUFE_INLINE void lufe_keep_largest(uint16_t *height, int16_t x)
{
    if ((uint16_t)(x + LUFE_FLOOR) > *height) {
        *height = (uint16_t)(x + LUFE_FLOOR);
    }
}

LUFE_SHARED int32_t lufe_largest(const uint16_t *pieces, uint16_t n)
{
    uint16_t height = 0;
    for (; n > 0; n--, pieces++) {
        height = *pieces > height ? *pieces : height;
    }
    return (int32_t)height - LUFE_FLOOR;
}

LUFE_INLINE int32_t lufe_subtract(int32_t a, int32_t b)
{
    return a - b;
}

LUFE_SHARED void lufe_keep_peak(lufe_peak_t *peak, int16_t x)
{
    if ((uint16_t)(x + LUFE_FLOOR) > peak->height) {
        peak->height = (uint16_t)(x + LUFE_FLOOR);
        peak->place = peak->count;
    }
    peak->count++;
}

/* Pieces run from the newest to the oldest, so an equal height moves the peak back. */
LUFE_SHARED int32_t lufe_time_of_peak(const lufe_peak_t *pieces, uint16_t n)
{
    uint16_t height = 0, place = 0;
    for (; n > 0; n--, pieces++) {
        if (pieces->height >= height) {
            height = pieces->height;
            place = pieces->place;
        } else {
            place = (uint16_t)(place + pieces->count);
        }
    }
    return place;
}

#endif
