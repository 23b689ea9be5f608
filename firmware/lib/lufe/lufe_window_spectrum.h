/* A window's power spectrum by Welch's method, in exact integers.
 *
 * A bin is a plain sum of samples times cosines, with no rounding on the way, so there are two ways
 * to the same bits: lufe_add_frame transforms the last samples at once, and lufe_add_to_bin takes
 * each as it comes. Twice a bin less its two neighbours is the bin under a Hann taper, and taking
 * bin 0 as zero removes the frame's mean.
 *
 * Power is kept by cell, a run of bins that no feature divides, and for each open window, the
 * youngest first. `windows` has a bit for each that the frame belongs to, from `cell`'s own.
 * Needs LUFE_LONGEST_FRAME, of those that are transformed at once.
 */
#ifndef LUFE_WINDOW_SPECTRUM_H
#define LUFE_WINDOW_SPECTRUM_H

#include "lufe_window_math.h"
#include "lufe_window_stores.h"

/* 127 cos(2 pi i / 256). It runs on for a quarter turn, so that i + 64 gives the sine, negated. */
static const int8_t lufe_cosines[256 + 64] LUFE_FLASH = {
     127,  127,  127,  127,  126,  126,  126,  125,  125,  124,  123,  122,  122,  121,  120,  118,
     117,  116,  115,  113,  112,  111,  109,  107,  106,  104,  102,  100,   98,   96,   94,   92,
      90,   88,   85,   83,   81,   78,   76,   73,   71,   68,   65,   63,   60,   57,   54,   51,
      49,   46,   43,   40,   37,   34,   31,   28,   25,   22,   19,   16,   12,    9,    6,    3,
       0,   -3,   -6,   -9,  -12,  -16,  -19,  -22,  -25,  -28,  -31,  -34,  -37,  -40,  -43,  -46,
     -49,  -51,  -54,  -57,  -60,  -63,  -65,  -68,  -71,  -73,  -76,  -78,  -81,  -83,  -85,  -88,
     -90,  -92,  -94,  -96,  -98, -100, -102, -104, -106, -107, -109, -111, -112, -113, -115, -116,
    -117, -118, -120, -121, -122, -122, -123, -124, -125, -125, -126, -126, -126, -127, -127, -127,
    -127, -127, -127, -127, -126, -126, -126, -125, -125, -124, -123, -122, -122, -121, -120, -118,
    -117, -116, -115, -113, -112, -111, -109, -107, -106, -104, -102, -100,  -98,  -96,  -94,  -92,
     -90,  -88,  -85,  -83,  -81,  -78,  -76,  -73,  -71,  -68,  -65,  -63,  -60,  -57,  -54,  -51,
     -49,  -46,  -43,  -40,  -37,  -34,  -31,  -28,  -25,  -22,  -19,  -16,  -12,   -9,   -6,   -3,
       0,    3,    6,    9,   12,   16,   19,   22,   25,   28,   31,   34,   37,   40,   43,   46,
      49,   51,   54,   57,   60,   63,   65,   68,   71,   73,   76,   78,   81,   83,   85,   88,
      90,   92,   94,   96,   98,  100,  102,  104,  106,  107,  109,  111,  112,  113,  115,  116,
     117,  118,  120,  121,  122,  122,  123,  124,  125,  125,  126,  126,  126,  127,  127,  127,
     127,  127,  127,  127,  126,  126,  126,  125,  125,  124,  123,  122,  122,  121,  120,  118,
     117,  116,  115,  113,  112,  111,  109,  107,  106,  104,  102,  100,   98,   96,   94,   92,
      90,   88,   85,   83,   81,   78,   76,   73,   71,   68,   65,   63,   60,   57,   54,   51,
      49,   46,   43,   40,   37,   34,   31,   28,   25,   22,   19,   16,   12,    9,    6,    3,
};

/* A track's spectrum is described by bytes in flash: these, then each cell's first and last bin. */
enum { LUFE_QUARTER_FRAME, LUFE_ANGLE_STEP, LUFE_N_CELLS, LUFE_CELLS };

/* The real or the imaginary part of the last bin that was transformed, its rise from the one before,
 * and that one under the taper. */
typedef struct {
    int32_t last, rise, tapered;
} lufe_taper_t;

/* A frame on its way to bins. `even` and `odd` hold its folded samples, for bins of that number. */
typedef struct {
    lufe_taper_t parts[2];
    uint8_t next, n_pairs, step;
    int16_t even[LUFE_LONGEST_FRAME / 2 + 2], odd[LUFE_LONGEST_FRAME / 2 + 2];
} lufe_frame_t;

LUFE_INLINE void lufe_taper(lufe_taper_t *taper, int32_t part)
{
    const int32_t rise = part - taper->last;
    taper->last = part;
    taper->tapered = taper->rise - rise;
    taper->rise = rise;
}

LUFE_INLINE int16_t lufe_cosine(const int8_t *table, uint8_t angle)
{
    return (int8_t)lufe_flash_u8(table + angle);
}

#ifdef LUFE_TUNED_AVR
#include "lufe_window_spectrum_avr.h"
#else
/* The next bin, from n pairs of folded samples. The angle grows by `step` with each. */
LUFE_SHARED void lufe_transform(lufe_taper_t *parts, const int16_t *pairs, uint8_t n, uint8_t step)
{
    int32_t real = 0, imaginary = 0;
    for (uint8_t angle = 0; n > 0; n--, angle = (uint8_t)(angle + step)) {
        real += lufe_product(*pairs++, lufe_cosine(lufe_cosines, angle));
        imaginary += lufe_product(*pairs++, lufe_cosine(lufe_cosines + 64, angle));
    }
    lufe_taper(&parts[0], real);
    lufe_taper(&parts[1], imaginary);
}
#endif

/* Four samples of a frame meet the same cosine but for its sign. Adding them first is an FFT's
 * first stages, and quarters the products. */
LUFE_SHARED void lufe_fold(int16_t *even, int16_t *odd, const int16_t *past, uint8_t mask,
                           uint8_t now, uint8_t quarter)
{
    const uint8_t half = (uint8_t)(2 * quarter), middle = (uint8_t)(now - half);
    for (uint8_t i = 0; i <= quarter; i++) {
        const int16_t a = past[(uint8_t)(middle - half + i) & mask];
        const int16_t b = past[(uint8_t)(middle + i) & mask];
        int16_t sum = 0, difference = 0;
        if (i != 0 && i != quarter) { /* those two are their own mirror images */
            const int16_t c = past[(uint8_t)(now - i) & mask];
            const int16_t d = past[(uint8_t)(middle - i) & mask];
            sum = (int16_t)(c + d);
            difference = (int16_t)(c - d);
        }
        *even++ = (int16_t)(a + b + sum);
        *even++ = (int16_t)(a + b - sum);
        *odd++ = (int16_t)(a - b + difference);
        *odd++ = (int16_t)(a - b - difference);
    }
}

/* Of the real or the imaginary part of a tapered bin. */
LUFE_INLINE void lufe_add_power(lufe_wide_t *power, int32_t part)
{
    lufe_add_square(power, lufe_size(part) >> 8);
}

LUFE_SHARED void lufe_add_to_windows(lufe_wide_t *cell, uint8_t n_cells, uint16_t windows,
                                     const lufe_wide_t *power)
{
    for (size_t i = 0; windows != 0; windows >>= 1, i += n_cells) {
        if (windows & 1) {
            lufe_add_wide(&cell[i], power->low, power->high);
        }
    }
}

/* Adds the power in a run of bins. `next` is the first that is not yet transformed. */
LUFE_SHARED void lufe_add_bins(lufe_wide_t *power, lufe_frame_t *frame, uint8_t first, uint8_t last)
{
    uint8_t k = frame->next < first ? (uint8_t)(first - 1) : frame->next;
    frame->next = (uint8_t)(last + 2);
    for (; k != frame->next; k++) {
        const int16_t *const pairs = k & 1 ? frame->odd : frame->even;
        lufe_transform(frame->parts, pairs, frame->n_pairs, (uint8_t)(k * frame->step));
        if (k > first) {
            lufe_add_power(power, frame->parts[0].tapered);
            lufe_add_power(power, frame->parts[1].tapered);
        }
    }
}

/* The frame is the last samples of `past`, whose next sample goes to place `now & mask`. */
LUFE_SHARED void lufe_add_frame(lufe_wide_t *cell, uint16_t windows, const int16_t *past,
                                uint8_t mask, uint8_t now, const uint8_t *spectrum)
{
    lufe_frame_t frame;
    const uint8_t quarter = lufe_flash_u8(spectrum + LUFE_QUARTER_FRAME);
    const uint8_t n_cells = lufe_flash_u8(spectrum + LUFE_N_CELLS);
    const uint8_t *edges = spectrum + LUFE_CELLS;

    lufe_fold(frame.even, frame.odd, past, mask, now, quarter);
    lufe_clear(frame.parts, sizeof frame.parts);
    frame.next = 1;
    frame.n_pairs = (uint8_t)(quarter + 1);
    frame.step = lufe_flash_u8(spectrum + LUFE_ANGLE_STEP);
    for (uint8_t left = n_cells; left > 0; left--, cell++, edges += 2) {
        const uint8_t first = lufe_flash_u8(edges), last = lufe_flash_u8(edges + 1);
        if (windows == 1) {
            lufe_add_bins(cell, &frame, first, last);
        } else {
            lufe_wide_t power = {0, 0};
            lufe_add_bins(&power, &frame, first, last);
            lufe_add_to_windows(cell, n_cells, windows, &power);
        }
    }
}

/* The weight of a sample in bin k under the taper. `turn` is its angle in bin 1. */
LUFE_INLINE int16_t lufe_tapered(const int8_t *table, uint8_t turn, uint8_t k)
{
    const uint8_t angle = (uint8_t)(turn * k);
    const int16_t below = k > 1 ? lufe_cosine(table, (uint8_t)(angle - turn)) : 0;
    const int16_t above = lufe_cosine(table, (uint8_t)(angle + turn));
    return (int16_t)(2 * lufe_cosine(table, angle) - below - above);
}

/* `step` is 256 over the frame's length. The bin is emptied as a frame begins. */
LUFE_SHARED void lufe_add_to_bin(lufe_bin_t *bin, int16_t x, uint8_t k, uint8_t step)
{
    const uint8_t turn = (uint8_t)(bin->place++ * step);
    bin->real += (uint32_t)lufe_product(x, lufe_tapered(lufe_cosines, turn, k));
    bin->imaginary += (uint32_t)lufe_product(x, lufe_tapered(lufe_cosines + 64, turn, k));
}

LUFE_SHARED void lufe_close_bin(lufe_wide_t *cell, uint8_t n_cells, uint16_t windows,
                                const lufe_bin_t *bin)
{
    lufe_wide_t power = {0, 0};
    lufe_add_power(&power, (int32_t)bin->real);
    lufe_add_power(&power, (int32_t)bin->imaginary);
    lufe_add_to_windows(cell, n_cells, windows, &power);
}

LUFE_SHARED int32_t lufe_log_power(const lufe_wide_t *cells, uint16_t n)
{
    return lufe_logarithm((uint64_t)lufe_wide_total(cells, n));
}

/* The three below take n cells of one bin each. */

LUFE_SHARED int32_t lufe_peak_frequency(const lufe_wide_t *cells, uint16_t n)
{
    const lufe_wide_t *peak = cells;
    for (const lufe_wide_t *cell = cells; n > 0; n--, cell++) {
        if (cell->high > peak->high || (cell->high == peak->high && cell->low > peak->low)) {
            peak = cell;
        }
    }
    return (int32_t)(peak - cells);
}

LUFE_SHARED int32_t lufe_centroid(const lufe_wide_t *cells, uint16_t n)
{
    int64_t total = 0, moment = 0;
    while (n-- > 0) {
        moment += total;
        total += lufe_wide_total(cells + n, 1);
    }
    return lufe_ratio(moment, (uint64_t)total + 1);
}

LUFE_SHARED int32_t lufe_flatness(const lufe_wide_t *cells, uint16_t n)
{
    const int16_t of_total = lufe_logarithm((uint64_t)lufe_wide_total(cells, n) + n - 1);
    uint32_t logarithms = 0;
    for (uint16_t i = 0; i < n; i++) {
        logarithms += (uint16_t)lufe_logarithm((uint64_t)lufe_wide_total(cells + i, 1));
    }
    return (int32_t)(logarithms / n) - of_total + lufe_logarithm(n - 1u);
}

#endif
