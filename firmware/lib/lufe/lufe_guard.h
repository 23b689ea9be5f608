/* The guard: an answer is unknown if its inputs, or its channels' levels and spreads, are further
 * from every centre than a threshold. Include it before the front and the head.
 */
#ifndef LUFE_GUARD_H
#define LUFE_GUARD_H

#include "lufe_centres.h"

/* It stops at the first centre that is near enough, so a known input is quicker. */
LUFE_INLINE uint8_t lufe_unknown(const lufe_place_t *place, const lufe_place_t *centre,
                                 size_t n_inputs, size_t n_centres, uint32_t threshold)
{
    for (; n_centres != 0; n_centres--) {
        if (lufe_next_distance(place, &centre, n_inputs) <= threshold) {
            return 0;
        }
    }
    return LUFE_FLAG_UNKNOWN;
}

LUFE_CALLED uint8_t lufe_guard_inputs(const lufe_input_t *input)
{
    lufe_place_t place[LUFE_N_INPUTS];
    lufe_place(input, lufe_guard_scales, LUFE_N_INPUTS, place);
    return lufe_unknown(place, lufe_guard_centres, LUFE_N_INPUTS, LUFE_GUARD_N_CENTRES,
                        LUFE_GUARD_THRESHOLD);
}

#define LUFE_GUARD_FLAGS(input) lufe_guard_inputs(input)

#ifdef LUFE_N_WATCHED
LUFE_CALLED uint8_t lufe_guard_channels(const int32_t *watched)
{
    lufe_input_t input[LUFE_N_WATCHED];
    lufe_place_t place[LUFE_N_WATCHED];

    /* No flag is wanted: a value beyond its range is far from every centre already. */
    (void)lufe_from_ints(lufe_watch_conversions, watched, input, LUFE_N_WATCHED, LUFE_INPUT_BITS);
    lufe_place(input, lufe_watch_scales, LUFE_N_WATCHED, place);
    return lufe_unknown(place, lufe_watch_centres, LUFE_N_WATCHED, LUFE_WATCH_N_CENTRES,
                        LUFE_WATCH_THRESHOLD);
}
#endif

#endif
