/* From a frame of LUFE_FRAME samples to the level of each of LUFE_N_BANDS bands. A level has six
 * steps to a doubling of energy.
 *
 * No input can overflow. The tapered samples are within 2^14, and the transform divides by the
 * frame's length, so by Parseval's theorem its bins' powers sum to 2^27, and their sixteenths to
 * 2^31.
 */
#ifndef LUFE_SOUND_BANDS_H
#define LUFE_SOUND_BANDS_H

#include "lufe_sound_math.h"

#define LUFE_N_BINS (LUFE_FRAME / 2)

/* Makes the frame as large as 16 bits allow, and tapers its ends. Returns the doublings. */
LUFE_CALLED uint8_t lufe_taper_frame(int16_t *frame)
{
    uint16_t bits = 1;
    for (const int16_t *x = frame; x != frame + LUFE_FRAME; x++) {
        bits |= (uint16_t)(*x < 0 ? -*x : *x);
    }
    uint8_t doublings = 0;
    int16_t gain = 1;
    for (; bits < 0x4000; bits = (uint16_t)(bits << 1)) {
        gain = (int16_t)(gain * 2);
        doublings++;
    }
    int16_t *end = frame + LUFE_FRAME;
    for (uint8_t i = 0; i < LUFE_FRAME / 2; i++, frame++) {
        const int16_t weight = i < LUFE_FRAME / 4 ? (int16_t)lufe_flash_u16(&lufe_taper[i]) : 32767;
        end--;
        *frame = lufe_tapered((int16_t)(*frame * gain), weight);
        *end = lufe_tapered((int16_t)(*end * gain), weight);
    }
    return doublings;
}

/* The Fourier transform of the frame's pairs, taken as complex numbers. It comes out in the order
 * of lufe_reversed, which lets each block of a stage keep to one turn. */
LUFE_CALLED void lufe_transform(int16_t *frame)
{
    for (uint8_t reach = LUFE_N_BINS; reach > 1; reach >>= 1) {
        const uint8_t *block = lufe_reversed;
        for (int16_t *a = frame; a != frame + LUFE_FRAME; a += reach) {
            const lufe_turn_t turn = lufe_turn_at(lufe_turns[lufe_flash_u8(block++)]);
            int16_t *const middle = a + reach;
            do {
                lufe_butterfly(a, a + reach, turn);
                a += 2;
            } while (a != middle);
        }
    }
}

/* Shares a bin's power between the two edges on either side of it. */
LUFE_CALLED void lufe_share(uint32_t *energies, uint8_t bin, const int16_t *z)
{
    const uint16_t place = lufe_flash_u16(&lufe_places[bin]);
    lufe_split(lufe_power(z), place & 15, energies + (place >> 4));
}

/* Each pair of opposite bins of that transform gives two bins of the real one. */
LUFE_CALLED void lufe_add_energies(const int16_t *frame, uint32_t *energies)
{
    for (uint8_t bin = 1; bin <= LUFE_N_BINS / 2; bin++) {
        const uint8_t opposite = (uint8_t)(LUFE_N_BINS - bin);
        const int16_t *const a = frame + 2 * lufe_flash_u8(&lufe_reversed[bin]);
        const int16_t *const b = frame + 2 * lufe_flash_u8(&lufe_reversed[opposite]);
        const int16_t a0 = a[0] >> 1, a1 = a[1] >> 1, b0 = b[0] >> 1, b1 = b[1] >> 1;
        int16_t z[4];
        z[0] = (int16_t)(a0 + b0);
        z[1] = (int16_t)(a1 - b1);
        z[2] = (int16_t)(a1 + b1);
        z[3] = (int16_t)(b0 - a0);
        lufe_butterfly(z, z + 2, lufe_turn_at(lufe_turns[bin]));
        lufe_share(energies, bin, z);
        if (opposite != bin) {
            lufe_share(energies, opposite, z + 2);
        }
    }
}

LUFE_INLINE uint8_t lufe_level_of(uint32_t energy, uint8_t doublings)
{
    int16_t level = (int16_t)(LUFE_LEVEL_OFFSET + 6 * 31 - 12 * doublings);
    if (energy == 0) {
        return 0;
    }
    for (; energy >> 24 == 0; energy <<= 8) {
        level -= 6 * 8;
    }
    uint16_t top = (uint16_t)(energy >> 16);
    for (; top < 0x8000; top = (uint16_t)(top << 1)) {
        level -= 6;
    }
    level += lufe_flash_u8(&lufe_fractions[(uint8_t)(top >> 8) >> 3 & 15]);
    return level < 0 ? 0 : (uint8_t)level;
}

/* The level of two energies together. */
LUFE_INLINE uint8_t lufe_levels_added(uint8_t one, uint8_t other)
{
    const uint8_t larger = one > other ? one : other;
    const uint8_t apart = (uint8_t)(one > other ? one - other : other - one);
    return (uint8_t)(larger + (apart < sizeof lufe_sums ? lufe_flash_u8(&lufe_sums[apart]) : 0));
}

/* Uses up the frame. The second frame of a column `adds` its levels to the first's. */
LUFE_CALLED void lufe_frame_levels(int16_t *frame, uint8_t *levels, bool adds)
{
    uint32_t energies[LUFE_N_BANDS + 3]; /* by edge, so the first band's is the second */
    for (uint8_t edge = 0; edge < LUFE_N_BANDS + 3; edge++) {
        ((volatile uint32_t *)energies)[edge] = 0; /* or it would be memset */
    }
    const uint8_t doublings = lufe_taper_frame(frame);
    lufe_transform(frame);
    lufe_add_energies(frame, energies);
    for (uint8_t band = 0; band < LUFE_N_BANDS; band++) {
        const uint8_t level = lufe_level_of(energies[band + 1], doublings);
        levels[band] = adds ? lufe_levels_added(levels[band], level) : level;
    }
}

#endif
