/* The front of a sound model: it follows the room's noise, and finds where a sound begins and ends.
 *
 * Two frames make a column of levels. Each band has a floor, which is its mean level at rest, and a
 * spread about that floor, both in sixteenths of a step. A column's rise is the sum of what its
 * bands have beyond both. model/fronts/listener.py gives the meaning of each constant.
 */
#ifndef LUFE_SOUND_H
#define LUFE_SOUND_H

#include "lufe_queue.h"
#include "lufe_sound_bands.h"
#include "lufe_sound_picture.h"

#define LUFE_OLD_AGE 16 /* columns, from which the floor is at its slowest */

/* Returns the column's rise, and puts in `top` the highest level that has a share in it. */
LUFE_INLINE uint16_t lufe_rise(const lufe_state_t *state, uint8_t *top)
{
    uint16_t rise = 0;
    *top = 0;
    for (uint8_t band = 0; state->age >= LUFE_SETTLING && band < LUFE_N_BANDS; band++) {
        const uint8_t level = state->column[band];
        const uint16_t limit = ((state->floor[band] + 2u * state->spread[band]) >> 4) + LUFE_MARGIN;
        if (level > limit) {
            rise += level - limit;
            *top = level > *top ? level : *top;
        }
    }
    return rise;
}

/* Quickly at first, and then over about a second. */
LUFE_CALLED void lufe_follow_room(lufe_state_t *state)
{
    const uint8_t age = state->age += state->age < LUFE_OLD_AGE;
    const uint8_t of_floor = age < 4 ? 2 : age < 8 ? 3 : 4;
    const uint8_t of_spread = age < 8 ? 3 : age < LUFE_OLD_AGE ? 4 : 5;
    for (uint8_t band = 0; band < LUFE_N_BANDS; band++) {
        const int16_t level = (int16_t)(state->column[band] << 4);
        const int16_t floor = age == 1 ? level : (int16_t)state->floor[band];
        const uint8_t spread = age == 1 ? LUFE_FIRST_SPREAD : state->spread[band];
        const int16_t step = (int16_t)(level - floor > 255 ? 255 : level - floor);
        const uint8_t size = (uint8_t)(step < -255 ? 255 : step < 0 ? -step : step);
        state->floor[band] = (uint16_t)(floor + (step >> of_floor));
        state->spread[band] = (uint8_t)(spread + ((size - spread) >> of_spread));
    }
}

/* Each band of `to` gets the higher of two levels. */
LUFE_CALLED void lufe_highest(uint8_t *to, const uint8_t *one, const uint8_t *other)
{
    for (uint8_t band = 0; band < LUFE_N_BANDS; band++) {
        to[band] = one[band] > other[band] ? one[band] : other[band];
    }
}

LUFE_INLINE void lufe_forget_all_but_latest(lufe_state_t *state)
{
    if (state->n_slots > LUFE_BEFORE) {
        for (uint8_t slot = 0; slot < LUFE_BEFORE; slot++) {
            const uint8_t *const latest = state->slots[state->n_slots - LUFE_BEFORE + slot];
            lufe_highest(state->slots[slot], latest, latest);
        }
        state->n_slots = LUFE_BEFORE;
    }
    state->halvings = state->room_in_last = 0;
}

/* When the slots are full, an active column halves their detail, and any other is dropped. */
LUFE_CALLED void lufe_keep_column(lufe_state_t *state, bool is_active)
{
    if (state->room_in_last != 0) {
        uint8_t *const last = state->slots[state->n_slots - 1];
        lufe_highest(last, last, state->column);
        state->room_in_last--;
    } else if (state->n_slots < LUFE_SLOTS || is_active) {
        if (state->n_slots == LUFE_SLOTS) {
            for (uint8_t slot = 0; slot < LUFE_SLOTS; slot += 2) {
                lufe_highest(state->slots[slot / 2], state->slots[slot], state->slots[slot + 1]);
            }
            state->n_slots = LUFE_SLOTS / 2;
            state->halvings++;
        }
        lufe_highest(state->slots[state->n_slots++], state->column, state->column);
        state->room_in_last = (uint8_t)((1 << state->halvings) - 1);
    }
    if (is_active) {
        state->n_active = state->n_slots;
    }
}

/* Takes a whole column. */
LUFE_CALLED void lufe_listen(lufe_state_t *state)
{
    uint8_t top;
    const uint16_t rise = lufe_rise(state, &top);
    state->echo -= state->echo != 0;
    const bool begins = state->in_sound
        ? top > state->peak + LUFE_JUMP
        : rise > LUFE_TO_BEGIN && top > LUFE_FAINTEST && top > state->echo - LUFE_BODY;
    if (begins || !state->in_sound) {
        lufe_forget_all_but_latest(state);
        state->in_sound = begins;
        state->peak = top;
        state->length = 0;
        state->rise = 0;
    }
    state->peak = top > state->peak ? top : state->peak;
    const bool is_active =
        begins || (state->in_sound && rise > LUFE_TO_GO_ON && top > state->peak - LUFE_DROP);
    lufe_keep_column(state, is_active);
    if (!state->in_sound) {
        lufe_follow_room(state);
        return;
    }

    state->pause = is_active ? 0 : (uint8_t)(state->pause + 1);
    state->fading = is_active && top > state->peak - LUFE_BODY ? 0 : (uint8_t)(state->fading + 1);
    if (is_active && state->rise < INT16_MAX) {
        state->rise += rise;
    }
    if (state->fading >= LUFE_FADING || (state->pause >= LUFE_PAUSE && state->rise >= LUFE_CLEAR)) {
        state->in_sound = false;
        state->is_due = state->rise >= LUFE_LEAST_RISE;
        if (state->is_due) {
            state->echo = state->peak > state->echo ? state->peak : state->echo;
        } else {
            state->n_slots = 0;
        }
    } else if (state->length++ >= LUFE_LONGEST) {
        state->in_sound = false;
        state->age = state->n_slots = 0;
    }
}

/* The column after a sound's pause is spent on the answer, so that fewer samples must wait. */
LUFE_CALLED bool lufe_end_frame(lufe_state_t *state)
{
    const bool ends_column = state->has_first_frame;
    state->has_first_frame = !ends_column;
    if (!state->is_due) {
        lufe_frame_levels(state->work.frame, state->column, ends_column);
        if (ends_column) {
            lufe_listen(state);
        }
        return false;
    }
    if (ends_column) {
        lufe_draw(state, (uint8_t)(state->n_active + (state->n_active < state->n_slots)));
        state->is_due = false;
        state->n_slots = 0;
    }
    return ends_column;
}

/* Differences take out a microphone's bias, and even out the spectrum of speech. */
LUFE_CALLED bool lufe_take(lufe_state_t *state, int16_t sample)
{
    const int16_t half = sample >> 1;
    state->work.frame[state->filled] = (int16_t)(state->has_begun ? half - state->previous : 0);
    state->previous = half;
    state->has_begun = true;
    state->filled = (uint8_t)((state->filled + 1) & (LUFE_FRAME - 1));
    return state->filled == 0 && lufe_end_frame(state);
}

LUFE_INLINE bool lufe_take_block(lufe_state_t *state, const int16_t **samples, size_t *count)
{
    while (*count != 0) {
        --*count;
        if (lufe_take(state, *(*samples)++)) {
            return true;
        }
    }
    return false;
}

LUFE_INLINE int16_t lufe_sample_of_int(int32_t value)
{
    return (int16_t)(value > 32767 ? 32767 : value < -32767 ? -32767 : value);
}

/* To the nearest whole number, with halves away from zero. NaN is silence. */
LUFE_INLINE int16_t lufe_sample_of_float(float value)
{
    const union {
        float value;
        uint32_t bits;
    } number = {value};
    const uint8_t exponent = (uint8_t)((uint16_t)(number.bits >> 16) >> 7);
    uint16_t size = 32767;
    if (exponent < 126 || (number.bits & 0x7fffffff) > 0x7f800000) {
        return 0;
    }
    if (exponent < 142) {
        const uint16_t twice = (uint16_t)(number.bits >> 8 | 0x8000) >> (141 - exponent);
        size = twice == 0xffff ? 32767 : (uint16_t)(twice + 1u) >> 1;
    }
    return (int16_t)(number.bits >> 31 ? -(int16_t)size : (int16_t)size);
}

/* A sound outlives a few lost samples, so they are only counted. */
LUFE_INLINE bool lufe_enqueue_sample(lufe_queue_t *ends, int16_t *slots, int16_t sample)
{
    slots[ends->head] = sample;
    return lufe_hand_over(ends);
}

/* Stops at the end of a sound, or at the samples that arrive meanwhile, so it always returns. */
LUFE_INLINE bool lufe_dequeue_samples(lufe_queue_t *ends, const int16_t *slots, lufe_state_t *state)
{
    const uint8_t head = ends->head;
    LUFE_FENCE();
    for (uint8_t tail = ends->tail; tail != head;) {
        const int16_t sample = slots[tail];
        LUFE_FENCE();
        ends->tail = tail = lufe_next_slot(ends, tail);
        if (lufe_take(state, sample)) {
            return true;
        }
    }
    return false;
}

#endif
