/* How far some inputs lie from the nearest of a few centres. Anomaly detectors and guards share it.
 *
 * A distance is the sum of the differences plus four times the widest, so with up to 4096 inputs it
 * is below 2^29.
 */
#ifndef LUFE_CENTRES_H
#define LUFE_CENTRES_H

#include "lufe_base.h"

#if LUFE_PLACE_BITS == 8
#define lufe_table_place lufe_table_u8
#else
#define lufe_table_place lufe_table_u16
#endif

#ifdef LUFE_TUNED_AVR
#include "lufe_centres_avr.h"
#else
/* An input that is raised to be unsigned, times a scale in 65,536ths. */
LUFE_INLINE lufe_place_t lufe_scaled(uint16_t raised, uint16_t scale)
{
    return (lufe_place_t)((uint32_t)raised * scale >> (16 + LUFE_INPUT_BITS - LUFE_PLACE_BITS));
}

/* The distance to the centre at `*next`, which moves on to the following centre. */
LUFE_INLINE uint32_t lufe_next_distance(const lufe_place_t *place, const lufe_place_t **next,
                                        size_t count)
{
    const lufe_place_t *const end = place + count;
    uint32_t sum = 0, widest = 0;
    do {
        const uint32_t difference = lufe_size((int32_t)*place++ - lufe_table_place((*next)++));
        sum += difference;
        widest = difference > widest ? difference : widest;
    } while (place != end);
    return sum + 4 * widest;
}
#endif

/* Inputs become places: unsigned, and scaled so that their spreads have one size. */
LUFE_INLINE void lufe_place(const lufe_input_t *input, const uint16_t *scale, size_t count,
                            lufe_place_t *place)
{
    const lufe_place_t *const end = place + count;
    do {
        const uint16_t raised = (uint16_t)((uint16_t)*input++ + (1u << (LUFE_INPUT_BITS - 1)));
        *place++ = lufe_scaled(raised, lufe_table_u16(scale++));
    } while (place != end);
}

#endif
