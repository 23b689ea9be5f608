/* What is kept of the samples. The generator picks the way that suits the window and the hop:
 * running values for each open window or, with LUFE_RING, the last window's samples.
 *
 *   lufe_store_sample   takes one value for each track
 *   lufe_store_feature  a feature of the window that the last sample completed
 *   lufe_store_clear    forgets every sample
 */
#ifndef LUFE_STORE_H
#define LUFE_STORE_H

#include "lufe_statistics.h"

LUFE_INLINE void lufe_fold_feature(const lufe_feature_t *feature, int32_t *narrow, int64_t *wide,
                                   uint16_t position, const int16_t *tracks)
{
    lufe_fold(lufe_flash_u8(&feature->statistic), narrow, wide, position,
              tracks[lufe_flash_u8(&feature->x)], tracks[lufe_flash_u8(&feature->y)]);
}

#ifdef LUFE_RING

static int16_t lufe_ring[LUFE_WINDOW][LUFE_N_TRACKS];
static uint16_t lufe_oldest;

LUFE_INLINE void lufe_store_sample(const int16_t *tracks)
{
    /* Volatile keeps the compiler from calling memcpy, which a bare target may not have. */
    volatile int16_t *const row = lufe_ring[lufe_oldest];
    for (size_t i = 0; i < LUFE_N_TRACKS; i++) {
        row[i] = tracks[i];
    }
    lufe_oldest = lufe_oldest == LUFE_WINDOW - 1 ? 0 : lufe_oldest + 1;
}

LUFE_INLINE int32_t lufe_store_feature(const lufe_feature_t *feature)
{
    /* Static, so that they start with a value and yet nothing is spent on clearing them. */
    static int32_t narrow[LUFE_MAX_NARROW];
    static int64_t wide[LUFE_MAX_WIDE];
    uint16_t row = lufe_oldest;

    for (uint16_t position = 0; position < LUFE_WINDOW; position++) {
        lufe_fold_feature(feature, narrow, wide, position, lufe_ring[row]);
        row = row == LUFE_WINDOW - 1 ? 0 : row + 1;
    }
    return lufe_finish(lufe_flash_u8(&feature->statistic), narrow, wide);
}

LUFE_INLINE void lufe_store_clear(void)
{
    /* A whole window overwrites the ring before it is next read. */
}

#else

typedef struct {
    uint16_t to_come; /* samples that the window still lacks; 0 when it is not open */
    int32_t narrow[LUFE_N_NARROW];
    int64_t wide[LUFE_N_WIDE];
} lufe_running_t;

static lufe_running_t lufe_running[LUFE_N_OPEN];
static uint16_t lufe_until_opening, lufe_next_to_open, lufe_completed;

LUFE_INLINE void lufe_store_sample(const int16_t *tracks)
{
    if (lufe_until_opening == 0) {
        lufe_running[lufe_next_to_open].to_come = LUFE_WINDOW;
        lufe_next_to_open = lufe_next_to_open == LUFE_N_OPEN - 1 ? 0 : lufe_next_to_open + 1;
        lufe_until_opening = LUFE_HOP;
    }
    lufe_until_opening--;

    for (uint16_t index = 0; index < LUFE_N_OPEN; index++) {
        lufe_running_t *const window = &lufe_running[index];
        if (window->to_come == 0) {
            continue;
        }
        for (const lufe_feature_t *f = lufe_features; f != lufe_features + LUFE_N_INPUTS; f++) {
            lufe_fold_feature(f, window->narrow + lufe_flash_u16(&f->narrow),
                              window->wide + lufe_flash_u16(&f->wide),
                              (uint16_t)(LUFE_WINDOW - window->to_come), tracks);
        }
        if (--window->to_come == 0) {
            lufe_completed = index;
        }
    }
}

LUFE_INLINE int32_t lufe_store_feature(const lufe_feature_t *feature)
{
    const lufe_running_t *const window = &lufe_running[lufe_completed];
    return lufe_finish(lufe_flash_u8(&feature->statistic),
                       window->narrow + lufe_flash_u16(&feature->narrow),
                       window->wide + lufe_flash_u16(&feature->wide));
}

LUFE_INLINE void lufe_store_clear(void)
{
    for (size_t index = 0; index < LUFE_N_OPEN; index++) {
        lufe_running[index].to_come = 0;
    }
    lufe_until_opening = 0;
}

#endif
#endif
