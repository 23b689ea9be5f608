/* The front of an event model: a window that waits for its trigger.
 *
 * The last LUFE_BASELINE samples are kept in a ring. Their mean is the baseline that activity is
 * measured from. The ring also delays the samples on their way to the window, which can therefore
 * begin LUFE_BEFORE samples before its trigger, with no burst of work to catch up.
 */
#ifndef LUFE_EVENTS_H
#define LUFE_EVENTS_H

#include "lufe_window.h"

/* After a reset, the first sample stands in for all those before it. */
LUFE_CALLED void lufe_fill_baseline(lufe_trigger_t *trigger, const lufe_slot_t *slot)
{
    for (uint8_t row = 0; row < LUFE_BASELINE; row++) {
        lufe_copy(trigger->recent[row], slot->samples, LUFE_N_CHANNELS);
        ((volatile uint8_t *)trigger->flags)[row] = slot->flags; /* or it would be memset */
    }
    for (uint8_t i = 0; i < LUFE_N_CHANNELS; i++) {
        trigger->sums[i] = (int32_t)slot->samples[i] * LUFE_BASELINE;
    }
}

/* Puts a sample in place of the oldest, and returns whether it is active. */
LUFE_CALLED bool lufe_remember(lufe_trigger_t *trigger, const lufe_slot_t *slot)
{
    const uint8_t row = trigger->newest == LUFE_BASELINE - 1 ? 0 : (uint8_t)(trigger->newest + 1);
    int16_t *const oldest = trigger->recent[row];
    bool active = false;
    trigger->newest = row;
    trigger->flags[row] = slot->flags;
    for (uint8_t i = 0; i < LUFE_N_CHANNELS; i++) {
        const int16_t sample = slot->samples[i];
        const int32_t sum = trigger->sums[i];
        if (lufe_size((int32_t)sample * LUFE_BASELINE - sum) > lufe_table_u32(&lufe_thresholds[i])) {
            active = true;
        }
        trigger->sums[i] = sum + (sample - oldest[i]);
        oldest[i] = sample;
    }
    return active;
}

/* The sample that came LUFE_BEFORE earlier than this one, which is not yet in the ring. */
LUFE_INLINE void lufe_delay(const lufe_trigger_t *trigger, const lufe_slot_t *slot, lufe_slot_t *late)
{
#if LUFE_BEFORE == 0
    (void)trigger;
    lufe_copy(late->samples, slot->samples, LUFE_N_CHANNELS);
    late->flags = slot->flags;
#else
    uint8_t row = (uint8_t)(trigger->newest + LUFE_BASELINE + 1 - LUFE_BEFORE);
    if (row >= LUFE_BASELINE) {
        row -= LUFE_BASELINE;
    }
    (void)slot;
    lufe_copy(late->samples, trigger->recent[row], LUFE_N_CHANNELS);
    late->flags = trigger->flags[row];
#endif
}

LUFE_INLINE void lufe_begin_event(lufe_state_t *state)
{
    const uint8_t latest = state->progress.latest; /* a gap goes on through the trigger */
    lufe_empty_window(state);
    state->progress.latest = latest;
    state->trigger.in_event = true;
}

LUFE_CALLED bool lufe_take(lufe_state_t *state, lufe_slot_t *slot)
{
    lufe_trigger_t *const trigger = &state->trigger;
    lufe_slot_t late;
#ifdef LUFE_HOLDS_GAPS
    lufe_hold(state, slot);
#endif
    if (!trigger->has_baseline) {
        trigger->has_baseline = true;
        lufe_fill_baseline(trigger, slot);
    }
    lufe_delay(trigger, slot, &late);

    if (lufe_remember(trigger, slot)) {
        if (trigger->rest_left == 0 && !trigger->in_event) {
            lufe_begin_event(state);
        }
        trigger->rest_left = LUFE_REST;
    } else if (trigger->rest_left != 0) {
        trigger->rest_left--;
    }

    if (!trigger->in_event || !lufe_extend_window(state, &late)) {
        return false;
    }
    trigger->in_event = false;
    return true;
}

LUFE_INLINE void lufe_restart(lufe_state_t *state)
{
    lufe_trigger_t *const trigger = &state->trigger;
    trigger->has_baseline = trigger->in_event = false;
    trigger->rest_left = 0;
    state->progress.latest = LUFE_NO_SAMPLE;
}

#ifdef LUFE_HOLDS_GAPS
LUFE_INLINE const int16_t *lufe_last_samples(const lufe_state_t *state)
{
    return state->trigger.recent[state->trigger.newest];
}
#endif

#endif
