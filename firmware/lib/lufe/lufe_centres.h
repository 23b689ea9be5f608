/* How far some inputs lie from the nearest of a few centres. Anomaly detectors and guards share it.
 *
 * A distance is the sum of the differences plus four times the widest, so with up to 4096 inputs it
 * is below 2^29.
 */
#ifndef LUFE_CENTRES_H
#define LUFE_CENTRES_H

#include "lufe_base.h"

#if LUFE_PLACE_BITS == 8
#define lufe_flash_place lufe_flash_u8
#else
#define lufe_flash_place lufe_flash_u16
#endif

LUFE_INLINE lufe_place_t lufe_difference(lufe_place_t place, const lufe_place_t *centre)
{
    const lufe_place_t other = lufe_flash_place(centre);
    return (lufe_place_t)(place > other ? place - other : other - place);
}

/* Inputs become places: unsigned, and scaled by 65,536ths so that their spreads have one size. */
LUFE_CALLED void lufe_place(const lufe_input_t *input, const uint16_t *scale, size_t count,
                            lufe_place_t *place)
{
    for (; count != 0; count--, scale++) {
        const uint16_t raised = (uint16_t)((uint16_t)*input++ + (1u << (LUFE_INPUT_BITS - 1)));
        const uint32_t scaled = (uint32_t)raised * lufe_flash_u16(scale);
        *place++ = (lufe_place_t)(scaled >> (16 + LUFE_INPUT_BITS - LUFE_PLACE_BITS));
    }
}

LUFE_CALLED uint32_t lufe_distance_to(const lufe_place_t *place, const lufe_place_t *centre,
                                      size_t count)
{
    const lufe_place_t *const end = place + count;
    lufe_place_t widest = 0;
    uint32_t sum = 0;
    do {
        const lufe_place_t difference = lufe_difference(*place++, centre++);
        sum += difference;
        widest = difference > widest ? difference : widest;
    } while (place != end);
    return sum + 4 * (uint32_t)widest;
}

#endif
