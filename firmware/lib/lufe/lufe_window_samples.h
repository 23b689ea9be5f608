/* From a signal's readings to its samples, and what stands in for a reading that is absent. */
#ifndef LUFE_WINDOW_SAMPLES_H
#define LUFE_WINDOW_SAMPLES_H

#include "lufe_convert.h"
#include "lufe_window_stores.h"

#define LUFE_GAP INT16_MIN /* in a slot, for a reading that was NaN */

enum { LUFE_NO_SAMPLE, LUFE_WHOLE_SAMPLE, LUFE_SAMPLE_WITH_GAP }; /* lufe_progress_t's `latest` */

#ifdef LUFE_HOLDS_GAPS
LUFE_CALLED void lufe_mark_gaps(const float *values, int16_t *samples)
{
    for (uint8_t i = 0; i < LUFE_N_CHANNELS; i++) {
        const union {
            float value;
            uint32_t bits;
        } view = {values[i]};
        if (view.bits << 1 > UINT32_C(0xff000000)) {
            samples[i] = LUFE_GAP;
        }
    }
}
#endif

LUFE_CALLED void lufe_floats_to_slot(const float *values, lufe_slot_t *slot)
{
    slot->flags = lufe_from_floats(lufe_channels, values, slot->samples, LUFE_N_CHANNELS, 16);
#ifdef LUFE_HOLDS_GAPS
    if (slot->flags & LUFE_FLAG_MISSING) {
        lufe_mark_gaps(values, slot->samples);
    }
#endif
}

/* The conversion of an integer, for a channel whose step is a power of two and whose gain changes
 * nothing. `lowest` and `highest` are the last readings that do not saturate. With constant
 * arguments this leaves two comparisons, a shift and a subtraction. */
LUFE_INLINE int16_t lufe_shift_int(int32_t reading, int32_t lowest, int32_t highest, int8_t exponent,
                                   int32_t offset, int16_t span, uint8_t *flags)
{
    if (reading < lowest || reading > highest) {
        *flags |= LUFE_FLAG_SATURATED;
        return reading < lowest ? (int16_t)-span : span;
    }
    /* The result fits 16 bits, so the higher ones need no care. */
    uint32_t fixed = (uint32_t)reading;
    if (exponent >= 0) {
        fixed = (uint16_t)((uint16_t)fixed << exponent);
    } else {
        fixed = (fixed + (UINT32_C(1) << (-exponent - 1)) - (reading < 0)) >> -exponent;
    }
    return (int16_t)(uint16_t)(fixed - (uint32_t)offset);
}

/* Generated, since each channel has a way of its own. */
LUFE_INLINE void lufe_ints_to_slot(const int32_t *readings, lufe_slot_t *slot);

#ifdef LUFE_HOLDS_GAPS
/* The front keeps them: see lufe_sliding.h and lufe_events.h. */
LUFE_INLINE const int16_t *lufe_last_samples(const lufe_state_t *state);

/* A channel in a gap keeps its last sample, or has its fill value if it has had none. The sample is
 * MISSING only once the gap has outlasted those in the training data. */
LUFE_CALLED void lufe_bridge_gaps(lufe_state_t *state, lufe_slot_t *slot)
{
    const uint8_t latest = state->progress.latest;
    const int16_t *const last = lufe_last_samples(state);
    uint8_t flags = slot->flags & (uint8_t)~LUFE_FLAG_MISSING;
    for (uint8_t i = 0; i < LUFE_N_CHANNELS; i++) {
        uint16_t length = 0;
        if (slot->samples[i] == LUFE_GAP) {
            slot->samples[i] =
                latest == LUFE_NO_SAMPLE ? (int16_t)lufe_table_u16(&lufe_channels[i].fill) : last[i];
            length = latest == LUFE_SAMPLE_WITH_GAP ? state->gaps[i] : 0;
            if (length < lufe_table_u16(&lufe_longest_gaps[i])) {
                length++;
            } else {
                flags |= LUFE_FLAG_MISSING;
            }
        }
        state->gaps[i] = length;
    }
    state->progress.latest = LUFE_SAMPLE_WITH_GAP;
    slot->flags = flags;
}

/* Leaves a slot with no gaps. */
LUFE_INLINE void lufe_hold(lufe_state_t *state, lufe_slot_t *slot)
{
    if (slot->flags & LUFE_FLAG_MISSING) {
        lufe_bridge_gaps(state, slot);
    } else {
        state->progress.latest = LUFE_WHOLE_SAMPLE;
    }
}
#endif

#endif
