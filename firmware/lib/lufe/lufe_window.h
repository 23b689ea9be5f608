/* The front of a signal model:  readings -> samples -> tracks -> stores -> features -> inputs.
 *
 * Stores gather what the features need as each sample arrives. With LUFE_REPLAYS the last window's
 * tracks are kept instead, and go through a fresh set of stores when the features are wanted.
 */
#ifndef LUFE_WINDOW_H
#define LUFE_WINDOW_H

#include "lufe_window_samples.h"

/* The model's own steps, which are generated. `phase` counts samples, modulo LUFE_STORE_HOP. */
LUFE_INLINE void lufe_make_tracks(const int16_t *samples, int16_t *tracks);
LUFE_INLINE void lufe_update(lufe_stores_t *s, uint16_t phase);
LUFE_INLINE void lufe_finish(const lufe_stores_t *s, int32_t *features);

/* lufe_sliding.h or lufe_events.h gives these. The first takes in one sample, and returns whether
 * an answer is due. The second begins a new signal. */
LUFE_CALLED bool lufe_take(lufe_state_t *state, lufe_slot_t *slot);
LUFE_INLINE void lufe_restart(lufe_state_t *state);

/* Makes the cuts that are due. Each moves an array up by one piece, and empties the first. */
LUFE_CALLED void lufe_cut(lufe_stores_t *s, uint16_t phase)
{
    const lufe_cut_t *cut = lufe_cuts + s->next_cut;
    for (; lufe_flash_u16(&cut->phase) == phase; cut++) {
        uint8_t *const first = (uint8_t *)s + lufe_flash_size(&cut->offset);
        const size_t piece = lufe_flash_size(&cut->piece);
        volatile uint8_t *to = first + lufe_flash_size(&cut->size); /* or it would be memmove */
        for (const volatile uint8_t *from = to - piece; from != first;) {
            *--to = *--from;
        }
        lufe_clear(first, piece);
        s->next_cut++;
    }
    if (lufe_flash_u16(&cut->phase) == LUFE_NO_PHASE) {
        s->next_cut = 0;
        cut = lufe_cuts;
    }
    s->next_cut_phase = lufe_flash_u16(&cut->phase);
}

/* Adds the tracks' values, in `x`, to every store. */
LUFE_INLINE void lufe_gather(lufe_stores_t *s, uint16_t phase)
{
    if (phase == s->next_cut_phase) {
        lufe_cut(s, phase);
    }
    lufe_update(s, phase);
}

LUFE_INLINE void lufe_note_flags(lufe_progress_t *progress, uint8_t flags, uint16_t place)
{
    if (flags & LUFE_FLAG_SATURATED) {
        progress->flagged[0] = place;
    }
    if (flags & LUFE_FLAG_MISSING) {
        progress->flagged[1] = place;
    }
    if (flags & LUFE_FLAG_INFINITE) {
        progress->flagged[2] = place;
    }
}

/* Gives the complete window the flags of its samples, and moves on to the next window. */
LUFE_CALLED void lufe_end_window(lufe_progress_t *progress)
{
    uint8_t flags = 0;
    uint16_t *place = progress->flagged;
    for (uint8_t flag = 1; flag <= LUFE_FLAG_INFINITE; flag = (uint8_t)(flag << 1), place++) {
        if (*place != 0) {
            flags |= flag;
            *place = *place > LUFE_HOP ? (uint16_t)(*place - LUFE_HOP) : 0;
        }
    }
    progress->flags = flags;
    progress->filled = LUFE_WINDOW - LUFE_HOP;
}

/* Adds a sample that has no gaps, and returns whether it completed the window. */
LUFE_INLINE bool lufe_extend_window(lufe_state_t *state, const lufe_slot_t *slot)
{
    lufe_progress_t *const progress = &state->progress;
    lufe_note_flags(progress, slot->flags, ++progress->filled);

    const uint16_t phase = progress->phase;
    progress->phase = phase == LUFE_STORE_HOP - 1 ? 0 : (uint16_t)(phase + 1);
#ifdef LUFE_REPLAYS
    lufe_make_tracks(slot->samples, state->ring[phase]);
#else
    lufe_make_tracks(slot->samples, state->stores.x);
    lufe_gather(&state->stores, phase);
#endif

    if (progress->filled < LUFE_WINDOW) {
        return false;
    }
    lufe_end_window(progress);
    return true;
}

#ifdef LUFE_REPLAYS
/* In the frame that holds the stores, its temporaries would lie past an AVR's short addressing. */
LUFE_CALLED void lufe_finish_replay(const lufe_stores_t *stores, int32_t *features)
{
    lufe_finish(stores, features);
}
#endif

/* Of the window that the last sample completed. */
LUFE_CALLED void lufe_window_features(const lufe_state_t *state, int32_t *features)
{
#ifdef LUFE_REPLAYS
    lufe_stores_t stores;
    uint16_t row = state->progress.phase;
    lufe_clear(&stores, sizeof stores);
    for (uint16_t phase = 0; phase < LUFE_WINDOW; phase++) {
        lufe_copy(stores.x, state->ring[row], LUFE_N_TRACKS);
        lufe_gather(&stores, phase);
        row = row == LUFE_WINDOW - 1 ? 0 : (uint16_t)(row + 1);
    }
    lufe_finish_replay(&stores, features);
#else
    lufe_finish(&state->stores, features);
#endif
}

/* It is quick: what the stores still hold has gone by the time that a window is complete. */
LUFE_INLINE void lufe_empty_window(lufe_state_t *state)
{
    lufe_clear(&state->progress, sizeof state->progress);
#ifndef LUFE_REPLAYS
    state->stores.next_cut = state->stores.next_cut_phase = 0;
#endif
}

#endif
