/* The energy in one octave, from Haar details: the first half of each block, less the second.
 * Blocks are counted from a window's start, so each open window has a sum of its own.
 */
#ifndef LUFE_WINDOW_OCTAVES_H
#define LUFE_WINDOW_OCTAVES_H

#include "lufe_window_math.h"

/* `phase` is the sample's place in the youngest of n windows, and `half` that of a block. */
LUFE_SHARED void lufe_add_to_octave(lufe_octave_t *windows, uint16_t n, uint16_t phase, int16_t x,
                                    uint8_t half)
{
    for (uint8_t place = (uint8_t)phase; n > 0; n--, windows++) {
        const int32_t detail = windows->detail + (place & half ? (int16_t)-x : x);
        windows->detail = detail;
        if ((uint8_t)(~place & (2 * half - 1)) == 0) {
            windows->detail = 0;
            lufe_add_square(&windows->energy, lufe_size(detail));
        }
        place = (uint8_t)(place + LUFE_STORE_HOP);
    }
}

/* n is 1: a window's sum is in one piece. */
LUFE_SHARED int32_t lufe_octave(const lufe_octave_t *window, uint16_t n)
{
    return lufe_root(lufe_wide_total(&window->energy, n) * LUFE_WINDOW);
}

#endif
