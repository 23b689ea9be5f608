/* The front of a signal model:  channels -> samples -> tracks -> window features -> inputs. */
#ifndef LUFE_WINDOW_H
#define LUFE_WINDOW_H

#include "lufe_convert.h"
#include "lufe_store.h"

#define LUFE_N_SAMPLE_FLAGS 3 /* SATURATED, MISSING and INFINITE */

static uint16_t lufe_filled; /* samples that the window due next has had */
static uint16_t lufe_flag_life[LUFE_N_SAMPLE_FLAGS]; /* samples until each flag leaves the window */

/* One channel's sample, or half the length of three as a vector. */
LUFE_INLINE int16_t lufe_track_value(const lufe_track_t *track, const int16_t *samples)
{
    if (LUFE_ANY_MAGNITUDE && lufe_flash_u8(&track->n_channels) == 3) {
        uint32_t squares = 0;
        for (uint8_t axis = 0; axis < 3; axis++) {
            const int16_t sample = samples[lufe_flash_u8(&track->channels[axis])];
            squares += (uint32_t)((int32_t)sample * sample);
        }
        return (int16_t)lufe_shift_round(lufe_root32(squares), 1);
    }
    return samples[lufe_flash_u8(&track->channels[0])];
}

static bool lufe_push(const int16_t *samples, uint8_t flags)
{
    int16_t tracks[LUFE_N_TRACKS];

    for (size_t i = 0; i < LUFE_N_TRACKS; i++) {
        tracks[i] = lufe_track_value(&lufe_tracks[i], samples);
    }
    lufe_store_sample(tracks);
    for (uint8_t bit = 0; bit < LUFE_N_SAMPLE_FLAGS; bit++, flags >>= 1) {
        if (flags & 1) {
            lufe_flag_life[bit] = LUFE_WINDOW;
        } else if (lufe_flag_life[bit] != 0) {
            lufe_flag_life[bit]--;
        }
    }
    if (++lufe_filled < LUFE_WINDOW) {
        return false;
    }
    lufe_filled -= LUFE_HOP;
    return true;
}

LUFE_INLINE bool lufe_push_floats(const float *values)
{
    int16_t samples[LUFE_N_CHANNELS];
    uint8_t flags = 0;
    for (size_t i = 0; i < LUFE_N_CHANNELS; i++) {
        samples[i] = lufe_convert_float(&lufe_channels[i], values[i], &flags);
    }
    return lufe_push(samples, flags);
}

LUFE_INLINE bool lufe_push_ints(const int32_t *readings)
{
    int16_t samples[LUFE_N_CHANNELS];
    uint8_t flags = 0;
    for (size_t i = 0; i < LUFE_N_CHANNELS; i++) {
        samples[i] = lufe_convert_int(&lufe_channels[i], readings[i], &flags);
    }
    return lufe_push(samples, flags);
}

/* Returns the flags of the window's samples and of its features. */
LUFE_INLINE uint8_t lufe_window_inputs(lufe_input_t *input)
{
    uint8_t flags = 0;
    for (uint8_t bit = LUFE_N_SAMPLE_FLAGS; bit-- > 0;) {
        flags = (uint8_t)(flags << 1 | (lufe_flag_life[bit] != 0));
    }
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        const int32_t feature = lufe_store_feature(&lufe_features[i]);
        input[i] = (lufe_input_t)lufe_convert_int(&lufe_conversions[i], feature, &flags);
    }
    return flags;
}

/* Old flags need no clearing: they run out before the next window is complete. */
LUFE_INLINE void lufe_reset(void)
{
    lufe_filled = 0;
    lufe_store_clear();
}

#endif
