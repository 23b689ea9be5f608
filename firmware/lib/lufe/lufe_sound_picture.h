/* From a sound's columns of levels to its picture, and from the picture to the model's inputs.
 *
 * The picture has LUFE_PARTS parts, each with an equal share of the columns' weight. It takes the
 * frame's place in RAM, and so lasts until the next sample.
 */
#ifndef LUFE_SOUND_PICTURE_H
#define LUFE_SOUND_PICTURE_H

#include "lufe_convert.h"
#include "lufe_sound_math.h"
#include "lufe_window_stores.h"

#define LUFE_PART_SPAN 32 /* the sound's weight is scaled to LUFE_PARTS times this */

/* Takes the room's noise out of the first `count` slots. Returns the highest level left. */
LUFE_CALLED uint8_t lufe_take_out_noise(lufe_state_t *state, uint8_t count)
{
    uint8_t top = 0;
    for (uint8_t band = 0; band < LUFE_N_BANDS; band++) {
        const int16_t noise = (int16_t)((state->floor[band] >> 4) + LUFE_NOISE_MARGIN);
        for (uint8_t slot = 0; slot < count; slot++) {
            uint8_t level = state->slots[slot][band];
            const int16_t height = (int16_t)(level < noise ? 0 : level - noise);
            if (height < (int16_t)sizeof lufe_losses) {
                const uint8_t loss = lufe_flash_u8(&lufe_losses[height]);
                level = level > loss ? (uint8_t)(level - loss) : 0;
                state->slots[slot][band] = level;
            }
            top = level > top ? level : top;
        }
    }
    return top;
}

/* Moves a column's levels so that `top` is at LUFE_DEPTH, and returns the column's weight. */
LUFE_CALLED uint8_t lufe_weigh(uint8_t *column, uint8_t top)
{
    uint16_t sum = 0;
    for (uint8_t band = 0; band < LUFE_N_BANDS; band++) {
        const uint8_t below = (uint8_t)(top - column[band]);
        column[band] = below < LUFE_DEPTH ? (uint8_t)(LUFE_DEPTH - below) : 0;
        sum += column[band];
    }
    return (uint8_t)(sum >> 4);
}

/* Adds a column to the parts that lie between two places in the sound's weight. */
LUFE_CALLED void lufe_spread(lufe_state_t *state, const uint8_t *column, uint16_t from, uint16_t to)
{
    while (from < to) {
        uint16_t *cell = state->work.cells[from / LUFE_PART_SPAN];
        uint8_t share = (uint8_t)(LUFE_PART_SPAN - from % LUFE_PART_SPAN);
        if (share > to - from) {
            share = (uint8_t)(to - from);
        }
        for (uint8_t band = 0; band < LUFE_N_BANDS; band++) {
            *cell++ += (uint16_t)(share * column[band]);
        }
        from += share;
    }
}

/* Uses up the first `count` slots. */
LUFE_CALLED void lufe_draw(lufe_state_t *state, uint8_t count)
{
    const uint8_t top = lufe_take_out_noise(state, count);
    uint8_t weights[LUFE_SLOTS];
    uint16_t total = 0, from = 0;
    for (uint8_t slot = 0; slot < count; slot++) {
        total += weights[slot] = lufe_weigh(state->slots[slot], top);
    }
    state->weight = total;
    lufe_clear(state->work.cells, sizeof state->work.cells);
    const uint32_t scale = (((uint32_t)LUFE_PARTS * LUFE_PART_SPAN << 16) + total - 1) / total;
    uint32_t place = 0;
    for (uint8_t slot = 0; slot < count; slot++) {
        place += scale * weights[slot];
        lufe_spread(state, state->slots[slot], from, (uint16_t)(place >> 16));
        from = (uint16_t)(place >> 16);
    }
    for (uint8_t part = 0; part < LUFE_PARTS; part++) {
        for (uint8_t band = 0; band < LUFE_N_BANDS; band++) {
            state->work.cells[part][band] >>= 4;
        }
    }
}

/* One cosine term over time, for each band. Out of turn, the sums may wrap round. */
LUFE_CALLED void lufe_over_time(const lufe_state_t *state, uint8_t term, uint16_t *sums)
{
    lufe_clear(sums, LUFE_N_BANDS * sizeof *sums);
    for (uint8_t part = 0; part < LUFE_PARTS; part++) {
        const int8_t cosine = (int8_t)lufe_flash_u8(&lufe_time_cosines[term][part]);
        const uint16_t *cell = state->work.cells[part];
        for (uint16_t *sum = sums; sum != sums + LUFE_N_BANDS; sum++) {
            *sum += (uint16_t)(cosine * (uint8_t)*cell++);
        }
    }
}

LUFE_CALLED int32_t lufe_over_bands(const uint16_t *sums, uint8_t term)
{
    const int8_t *cosine = lufe_band_cosines[term];
    int32_t total = 0;
    for (uint8_t band = 0; band < LUFE_N_BANDS; band++) {
        total += lufe_times_byte((int16_t)*sums++, (int8_t)lufe_flash_u8(cosine++));
    }
    return total >> 8;
}

/* A feature's code is 16 times its term over time, plus its term over the bands. One more term over
 * time than there are stands for the sound's weight. Returns the flags. */
LUFE_CALLED uint8_t lufe_sound_inputs(const lufe_state_t *state, lufe_input_t *inputs)
{
    uint16_t sums[LUFE_N_BANDS];
    uint8_t flags = 0;
    for (uint8_t term = 0; term <= LUFE_TIME_TERMS; term++) {
        bool has_sums = false;
        for (uint8_t i = 0; i < LUFE_N_INPUTS; i++) {
            const uint8_t code = (uint8_t)(lufe_flash_u8(&lufe_features[i]) - 16 * term);
            int32_t feature = state->weight;
            if (code >= 16) {
                continue;
            }
            if (term < LUFE_TIME_TERMS) {
                if (!has_sums) {
                    lufe_over_time(state, term, sums);
                    has_sums = true;
                }
                feature = lufe_over_bands(sums, code);
            }
            inputs[i] = (lufe_input_t)lufe_convert_int(&lufe_conversions[i], feature, &flags);
        }
    }
    return flags;
}

#endif
