/* Centres that are learnt on the chip, among the places of lufe_centres.h.
 *
 * Each holds its count of examples, whether any of them saturated, and 16 bits for each input.
 * Needs LUFE_LEARNT_CENTRES, where they start, and the LUFE_LEARNT_SCALES of the places.
 */
#ifndef LUFE_LEARNT_CENTRES_H
#define LUFE_LEARNT_CENTRES_H

#include "lufe_centres.h"
#include "lufe_learnt.h"

#define LUFE_LONGEST_MEAN 64
#define LUFE_CENTRE_SIZE (2 + 2 * (size_t)LUFE_N_INPUTS)
#define LUFE_FINER (16 - LUFE_PLACE_BITS) /* so that a mean of 8-bit places can still move */

typedef struct {
    lufe_place_t place[LUFE_N_INPUTS];
    uint8_t *centre; /* NULL if none is in use */
    uint32_t distance;
    uint16_t furthest;
} lufe_nearest_learnt_t;

LUFE_CALLED void lufe_nearest_learnt(const lufe_input_t *input, lufe_nearest_learnt_t *found)
{
    uint8_t *centre = LUFE_LEARNT_CENTRES;
    lufe_place(input, LUFE_LEARNT_SCALES, LUFE_N_INPUTS, found->place);
    found->centre = NULL;
    found->distance = INT32_MAX;
    found->furthest = 0;
    for (uint8_t left = LUFE_N_LEARNT_CENTRES; left != 0; left--, centre += LUFE_CENTRE_SIZE) {
        uint32_t sum = 0;
        uint16_t widest = 0, furthest = 0;
        if (centre[0] == 0) {
            continue;
        }
        for (uint16_t i = 0; i < LUFE_N_INPUTS; i++) {
            const uint16_t a = (uint16_t)((uint16_t)found->place[i] << LUFE_FINER);
            const uint16_t b = lufe_get_u16(centre + 2 + 2 * i);
            const uint16_t apart = (uint16_t)(a > b ? a - b : b - a);
            sum += apart;
            if (apart > widest) {
                widest = apart;
                furthest = i;
            }
        }
        sum = (sum + 4 * (uint32_t)widest) >> LUFE_FINER;
        if (sum < found->distance) {
            found->centre = centre;
            found->distance = sum;
            found->furthest = furthest;
        }
    }
}

/* The example joins the nearest centre if that is close, and else takes the least used. */
LUFE_CALLED void lufe_learn_centre(const lufe_input_t *input, uint8_t flags, uint32_t threshold)
{
    lufe_nearest_learnt_t found;
    uint8_t *least_used = LUFE_LEARNT_CENTRES, *centre = least_used;
    lufe_nearest_learnt(input, &found);
    for (uint8_t left = LUFE_N_LEARNT_CENTRES; left != 0; left--, centre += LUFE_CENTRE_SIZE) {
        least_used = centre[0] < least_used[0] ? centre : least_used;
    }
    centre = found.centre;
    if (centre == NULL || found.distance > (least_used[0] != 0 ? threshold : threshold / 2)) {
        centre = least_used;
        centre[0] = centre[1] = 0;
    }
    centre[0] = centre[0] < LUFE_LONGEST_MEAN ? (uint8_t)(centre[0] + 1) : LUFE_LONGEST_MEAN;
    centre[1] |= flags & LUFE_FLAG_SATURATED;
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        const int32_t mean = lufe_get_u16(centre + 2 + 2 * i);
        const int32_t step = lufe_divided(((int32_t)found.place[i] << LUFE_FINER) - mean, centre[0]);
        lufe_set(centre + 2 + 2 * i, (uint32_t)(mean + step), 2);
    }
}

#endif
