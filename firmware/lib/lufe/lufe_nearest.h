/* The nearest-centre scorer. Its scores are the distance to that centre, and the input that differs
 * most from it. Ties go to the first.
 */
#ifndef LUFE_NEAREST_H
#define LUFE_NEAREST_H

#include "lufe_centres.h"

LUFE_INLINE lufe_place_t lufe_difference(lufe_place_t place, const lufe_place_t *centre)
{
    const lufe_place_t other = lufe_table_place(centre);
    return (lufe_place_t)(place > other ? place - other : other - place);
}

LUFE_CALLED void lufe_nearest(const lufe_input_t *input, lufe_basis_t *scores)
{
    lufe_place_t place[LUFE_N_INPUTS], widest = 0;
    const lufe_place_t *next = (const lufe_place_t *)lufe_centres, *nearest = next;
    uint32_t least = UINT32_MAX;
    size_t furthest = 0;

    lufe_place(input, lufe_scales, LUFE_N_INPUTS, place);
    for (size_t left = LUFE_N_CENTRES; left != 0; left--) {
        const uint32_t distance = lufe_next_distance(place, &next, LUFE_N_INPUTS);
        if (distance < least) {
            least = distance;
            nearest = next - LUFE_N_INPUTS;
        }
    }
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        const lufe_place_t difference = lufe_difference(place[i], nearest + i);
        if (difference > widest) {
            widest = difference;
            furthest = i;
        }
    }
    scores[0] = (lufe_basis_t)least;
    scores[1] = (lufe_basis_t)furthest;
}

#define LUFE_BASIS(basis, input) \
    lufe_basis_t basis[2]; \
    lufe_nearest(input, basis)
#define LUFE_SCORE(basis, index) (basis)[index]

#endif
