/* The front of a continuous signal's model: a window that takes every sample. */
#ifndef LUFE_SLIDING_H
#define LUFE_SLIDING_H

#include "lufe_window.h"

LUFE_CALLED bool lufe_take(lufe_state_t *state, lufe_slot_t *slot)
{
#ifdef LUFE_HOLDS_GAPS
    lufe_hold(state, slot);
#endif
    return lufe_extend_window(state, slot);
}

LUFE_INLINE void lufe_restart(lufe_state_t *state)
{
    lufe_empty_window(state);
}

#ifdef LUFE_HOLDS_GAPS
/* The channels come first among the tracks. */
LUFE_INLINE const int16_t *lufe_last_samples(const lufe_state_t *state)
{
#ifdef LUFE_REPLAYS
    return state->ring[(state->progress.phase == 0 ? LUFE_WINDOW : state->progress.phase) - 1];
#else
    return state->stores.x;
#endif
}
#endif

#endif
