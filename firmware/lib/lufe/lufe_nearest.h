/* The nearest-centre scorer. Its scores are the distance to that centre, and the input that differs
 * most from it. Ties go to the first.
 */
#ifndef LUFE_NEAREST_H
#define LUFE_NEAREST_H

#include "lufe_centres.h"

LUFE_CALLED void lufe_nearest(const lufe_input_t *input, lufe_basis_t *scores)
{
    lufe_place_t place[LUFE_N_INPUTS], widest = 0;
    const lufe_place_t *nearest = lufe_centres[0];
    uint32_t least = UINT32_MAX;

    lufe_place(input, lufe_scales, LUFE_N_INPUTS, place);
    for (size_t i = 0; i < LUFE_N_CENTRES; i++) {
        const uint32_t distance = lufe_distance_to(place, lufe_centres[i], LUFE_N_INPUTS);
        if (distance < least) {
            least = distance;
            nearest = lufe_centres[i];
        }
    }
    scores[0] = (lufe_basis_t)least;
    scores[1] = 0;
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        const lufe_place_t difference = lufe_difference(place[i], nearest + i);
        if (difference > widest) {
            widest = difference;
            scores[1] = (lufe_basis_t)i;
        }
    }
}

#define LUFE_BASIS(basis, input) \
    lufe_basis_t basis[2]; \
    lufe_nearest(input, basis)
#define LUFE_SCORE(basis, index) (basis)[index]

#endif
