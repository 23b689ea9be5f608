/* Convolution kernels: nine taps, of which three have the weight 2 and six the weight -1.
 *
 * Samples are added into blocks, each of which is scaled to 0..4095. The weights add up to zero, so
 * the offset that makes blocks unsigned changes no response. A group of kernels keeps its last
 * blocks tripled, in `gap` rows of nine that take turns. A response is then three numbers of one
 * row, less a total that the whole group shares. It is at most 24,570 in size, and is kept with
 * LUFE_BIAS added, as thresholds are.
 */
#ifndef LUFE_WINDOW_KERNELS_H
#define LUFE_WINDOW_KERNELS_H

#include "lufe_window_math.h"

#define LUFE_N_TAPS 9
#define LUFE_BIAS 0x8000u
#define LUFE_A_THIRD 43691u /* multiplying by it divides a multiple of 3 by 3, modulo 2^16 */

typedef struct {
    const uint16_t *taps; /* the earliest first */
    uint16_t total;       /* of the nine blocks, less LUFE_BIAS */
} lufe_row_t;

/* A group at one place in the signal. Each kernel in turn moves the pointers past what is its own. */
typedef struct {
    const uint16_t *taps;
    uint16_t total;
    uint8_t *pooled; /* in the newest piece: a byte for a count, and two for a height */
    const uint16_t *threshold;
} lufe_taps_t;

/* Adds a sample, and returns whether there are now `stride`. The top byte counts them. */
LUFE_SHARED bool lufe_fill_block(uint32_t *block, int16_t x, uint8_t stride)
{
    *block += (uint32_t)(int32_t)x + UINT32_C(0x1002000);
    return (uint8_t)(*block >> 24) == stride;
}

LUFE_SHARED uint16_t lufe_take_block(uint32_t *block, uint8_t dropped_bits)
{
    const uint32_t sum = *block & UINT32_C(0xffffff);
    *block = 0;
    return (uint16_t)(sum >> dropped_bits);
}

/* Of a single sample. */
LUFE_INLINE uint16_t lufe_lone_block(int16_t x)
{
    return (uint16_t)(x + 0x2000) >> 2;
}

#ifdef LUFE_TUNED_AVR
#include "lufe_window_kernels_avr.h"
#else
/* Drops a row's earliest tap, puts in the newest, and returns their sum. */
LUFE_INLINE uint16_t lufe_shift_row(uint16_t *taps, uint16_t newest)
{
    uint16_t sum = newest;
    for (uint8_t i = 1; i < LUFE_N_TAPS; i++) {
        const uint16_t tap = ((volatile uint16_t *)taps)[i]; /* or it would be memmove */
        taps[i - 1] = tap;
        sum = (uint16_t)(sum + tap);
    }
    taps[LUFE_N_TAPS - 1] = newest;
    return sum;
}

LUFE_INLINE uint16_t lufe_response(const lufe_taps_t *at, uint8_t a, uint8_t b, uint8_t c)
{
    return (uint16_t)(at->taps[a] + at->taps[b] + at->taps[c] - at->total);
}

LUFE_INLINE void lufe_count_if_above(lufe_taps_t *at, uint16_t response)
{
    *at->pooled = (uint8_t)(*at->pooled + (response > lufe_table_u16(at->threshold)));
    at->pooled++;
    at->threshold++;
}

LUFE_INLINE void lufe_keep_height(lufe_taps_t *at, uint16_t height)
{
    if (height > (at->pooled[0] | (unsigned)at->pooled[1] << 8)) {
        at->pooled[0] = (uint8_t)height;
        at->pooled[1] = (uint8_t)(height >> 8);
    }
    at->pooled += 2;
}
#endif

/* `history` begins with the place of the row whose turn it is, and the rows follow. */
LUFE_SHARED lufe_row_t lufe_shift_taps(uint16_t *history, uint8_t length, uint16_t block)
{
    const uint8_t first = (uint8_t)history[0], next = (uint8_t)(first + LUFE_N_TAPS);
    uint16_t *const taps = history + 1 + first;
    lufe_row_t row;
    history[0] = next == length ? 0 : next;
    row.taps = taps;
    row.total = (uint16_t)(lufe_shift_row(taps, (uint16_t)(3 * block)) * LUFE_A_THIRD - LUFE_BIAS);
    return row;
}

LUFE_INLINE void lufe_next_place(lufe_taps_t *at, uint16_t *history, uint8_t gap, uint16_t block,
                                 uint8_t *pooled, const uint16_t *thresholds)
{
    const lufe_row_t row = lufe_shift_taps(history, (uint8_t)(LUFE_N_TAPS * gap), block);
    at->taps = row.taps;
    at->total = row.total;
    at->pooled = pooled;
    at->threshold = thresholds;
}

/* One kernel each, whose taps a, b and c have the weight 2. */

LUFE_INLINE void lufe_count_above(lufe_taps_t *at, uint8_t a, uint8_t b, uint8_t c)
{
    lufe_count_if_above(at, lufe_response(at, a, b, c));
}

LUFE_INLINE void lufe_keep_highest(lufe_taps_t *at, uint8_t a, uint8_t b, uint8_t c)
{
    lufe_keep_height(at, lufe_response(at, a, b, c));
}

LUFE_INLINE void lufe_keep_lowest(lufe_taps_t *at, uint8_t a, uint8_t b, uint8_t c)
{
    lufe_keep_height(at, (uint16_t)~lufe_response(at, a, b, c));
}

/* The features, from n pieces that lie `width` bytes apart. */

LUFE_SHARED int32_t lufe_kernel_count(const uint8_t *pooled, uint16_t width, uint16_t n)
{
    uint16_t total = *pooled;
    while (--n != 0) {
        pooled += width;
        total = (uint16_t)(total + *pooled);
    }
    return total;
}

LUFE_SHARED uint16_t lufe_pooled_height(const uint8_t *pooled, uint16_t width, uint16_t n)
{
    for (uint16_t highest = 0;; pooled += width) {
        const uint16_t height = (uint16_t)(pooled[0] | (unsigned)pooled[1] << 8);
        highest = height > highest ? height : highest;
        if (--n == 0) {
            return highest;
        }
    }
}

LUFE_INLINE int32_t lufe_kernel_max(const uint8_t *pooled, uint16_t width, uint16_t n)
{
    return (int32_t)lufe_pooled_height(pooled, width, n) - (int32_t)LUFE_BIAS;
}

LUFE_INLINE int32_t lufe_kernel_min(const uint8_t *pooled, uint16_t width, uint16_t n)
{
    return (int32_t)(uint16_t)~lufe_pooled_height(pooled, width, n) - (int32_t)LUFE_BIAS;
}

#endif
