/* Centres that are learnt on the chip, among the places of lufe_centres.h.
 *
 * Each holds its count of examples, whether any of them saturated, and then for each input a place
 * and a weight of 16 bits, since a new state may be noisier or steadier than those in training.
 * Needs LUFE_LEARNT_CENTRES, where they start, and the LUFE_LEARNT_SCALES of the places.
 */
#ifndef LUFE_LEARNT_CENTRES_H
#define LUFE_LEARNT_CENTRES_H

#include "lufe_centres.h"
#include "lufe_learnt.h"

#define LUFE_LONGEST_MEAN 64
#define LUFE_CENTRE_SIZE (2 + 4 * (size_t)LUFE_N_INPUTS)
#define LUFE_FINER (16 - LUFE_PLACE_BITS) /* so that a mean of 8-bit places can still move */
#define LUFE_WEIGHT_BITS 12
#define LUFE_LIGHTEST 128
#define LUFE_HEAVIEST 6144

typedef struct {
    lufe_place_t place[LUFE_N_INPUTS];
    uint8_t *centre; /* NULL if none is in use */
    uint32_t distance;
    uint16_t furthest;
} lufe_nearest_learnt_t;

LUFE_INLINE uint16_t lufe_weight_at(const uint8_t *entry)
{
    const uint16_t weight = lufe_get_u16(entry + 2);
    return weight < LUFE_HEAVIEST ? weight : LUFE_HEAVIEST;
}

/* The difference between a place and one input's entry in a centre, times its weight. */
LUFE_CALLED uint32_t lufe_weighed(lufe_place_t place, const uint8_t *entry)
{
    const uint16_t a = (uint16_t)((uint16_t)place << LUFE_FINER), b = lufe_get_u16(entry);
    return (uint32_t)(uint16_t)(a > b ? a - b : b - a) * lufe_weight_at(entry) >> LUFE_WEIGHT_BITS;
}

LUFE_CALLED void lufe_nearest_learnt(const lufe_input_t *input, lufe_nearest_learnt_t *found)
{
    uint8_t *centre = LUFE_LEARNT_CENTRES;
    lufe_place(input, LUFE_LEARNT_SCALES, LUFE_N_INPUTS, found->place);
    found->centre = NULL;
    found->distance = INT32_MAX;
    found->furthest = 0;
    for (uint8_t left = LUFE_N_LEARNT_CENTRES; left != 0; left--, centre += LUFE_CENTRE_SIZE) {
        uint32_t sum = 0, widest = 0;
        uint16_t furthest = 0;
        if (centre[0] == 0) {
            continue;
        }
        for (uint16_t i = 0; i < LUFE_N_INPUTS; i++) {
            const uint32_t apart = lufe_weighed(found->place[i], centre + 2 + 4 * i);
            sum += apart;
            if (apart > widest) {
                widest = apart;
                furthest = i;
            }
        }
        sum = (sum + 4 * widest) >> LUFE_FINER;
        if (sum < found->distance) {
            found->centre = centre;
            found->distance = sum;
            found->furthest = furthest;
        }
    }
}

/* The example joins the nearest centre, or if it is of another state, takes the least used. The
 * weights move so that a state's mean difference on each input is a usual one. */
LUFE_CALLED void lufe_learn_centre(const lufe_input_t *input, uint8_t flags, uint32_t threshold)
{
    lufe_nearest_learnt_t found;
    uint8_t *least_used = LUFE_LEARNT_CENTRES, *centre = least_used;
    lufe_nearest_learnt(input, &found);
    for (uint8_t left = LUFE_N_LEARNT_CENTRES; left != 0; left--, centre += LUFE_CENTRE_SIZE) {
        least_used = centre[0] < least_used[0] ? centre : least_used;
    }
    centre = found.centre;
    /* A young centre has yet to learn how widely its state varies. */
    if (centre == NULL || found.distance >> (centre[0] < 4 ? 2 : 1) > threshold) {
        centre = least_used;
        centre[0] = centre[1] = 0;
    }
    const uint32_t most = UINT32_C(1) << 22, share = 8 * (UINT32_C(16) + LUFE_N_INPUTS);
    const uint32_t coarse = 5 * (threshold < most ? threshold : most) / share;
    const uint32_t usual = (coarse != 0 ? coarse : 1) << LUFE_FINER;
    const uint32_t count = centre[0] < LUFE_LONGEST_MEAN ? centre[0] : LUFE_LONGEST_MEAN;
    centre[0] = (uint8_t)(count + (count < LUFE_LONGEST_MEAN));
    centre[1] |= flags & LUFE_FLAG_SATURATED;
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        uint8_t *const entry = centre + 2 + 4 * i;
        uint32_t weight = UINT32_C(1) << LUFE_WEIGHT_BITS;
        if (count != 0) {
            uint32_t size = 256 * lufe_weighed(found.place[i], entry) / usual;
            size = size < UINT32_C(65536) ? size : UINT32_C(65536);
            weight = 256 * (count + 1) * lufe_weight_at(entry) / (256 * count + size);
            weight = weight < LUFE_LIGHTEST ? LUFE_LIGHTEST : weight;
        }
        const int32_t mean = lufe_get_u16(entry);
        const int32_t step = lufe_divided(((int32_t)found.place[i] << LUFE_FINER) - mean, centre[0]);
        lufe_set(entry, (uint32_t)(mean + step), 2);
        lufe_set(entry + 2, weight < LUFE_HEAVIEST ? weight : LUFE_HEAVIEST, 2);
    }
}

#endif
