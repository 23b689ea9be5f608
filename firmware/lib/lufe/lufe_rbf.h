/* The RBF kernel: 2^LUFE_PEAK_BITS * 0.5^(distance * LUFE_RATE / 2^24) at each centre. */
#ifndef LUFE_RBF_H
#define LUFE_RBF_H

#include "lufe_sums.h"

/* round(2^14 * 0.5^(i / 64)). Neighbours differ by less than 256. */
static const uint16_t lufe_halving_curve[65] LUFE_FLASH = {
    16384, 16208, 16033, 15860, 15689, 15520, 15353, 15188, 15024, 14862, 14702, 14544, 14387,
    14232, 14079, 13927, 13777, 13629, 13482, 13337, 13193, 13051, 12910, 12771, 12634, 12498,
    12363, 12230, 12098, 11968, 11839, 11711, 11585, 11460, 11337, 11215, 11094, 10975, 10856,
    10739, 10624, 10509, 10396, 10284, 10173, 10064,  9955,  9848,  9742,  9637,  9533,  9431,
     9329,  9228,  9129,  9031,  8933,  8837,  8742,  8648,  8555,  8463,  8371,  8281,  8192,
};

/* The halvings from the top of that curve down to the kernel's peak. */
#define LUFE_PEAK_HALVINGS ((uint32_t)(14 - LUFE_PEAK_BITS) << 24)

#if !defined(LUFE_TUNED_AVR) || defined(LUFE_UPDATABLE)
/* For a distance of at most LUFE_FARTHEST, this is below 16 * 2^24. */
LUFE_INLINE uint32_t lufe_halvings(uint32_t distance)
{
    const uint32_t halvings = LUFE_PEAK_HALVINGS + distance * LUFE_RATE;
#ifdef LUFE_UPDATABLE
    return halvings % (UINT32_C(16) << 24); /* even if the three numbers do not agree */
#else
    return halvings;
#endif
}
#endif

#ifdef LUFE_TUNED_AVR
#include "lufe_rbf_avr.h"
#else
/* 2^14 * 0.5^(halvings / 2^24). Bits 24 to 27 count whole halvings, the next 6 pick a step of the
 * curve, and the next 8 a place along that step. */
LUFE_INLINE uint16_t lufe_halve(uint32_t halvings)
{
    const uint16_t *step = &lufe_halving_curve[(halvings >> 18) & 63];
    const uint16_t high = lufe_flash_u16(step), low = lufe_flash_u16(step + 1);
    const uint32_t fall = lufe_shift_round((uint32_t)(high - low) * ((halvings >> 10) & 255), 8);
    return (uint16_t)lufe_shift_round(2 * (high - fall), (uint8_t)((halvings >> 24) + 1));
}
#endif

/* Conversion stays within this bound, on which the proof for distances rests. Inputs that a caller
 * has made up may not, and count as far from every centre. */
LUFE_INLINE bool lufe_within_bound(const lufe_input_t *input)
{
#if LUFE_INPUT_BITS == 16
    for (const lufe_input_t *end = input + LUFE_N_INPUTS; input != end; input++) {
        if ((uint16_t)((uint16_t)*input + LUFE_INPUT_BOUND) > 2u * LUFE_INPUT_BOUND) {
            return false;
        }
    }
#endif
    (void)input;
    return true;
}

/* A far centre is given no short cut, so that the time hardly depends on the input. */
LUFE_CALLED void lufe_kernel(const lufe_input_t *input, lufe_basis_t *kernel)
{
    const lufe_basis_t *const end = kernel + LUFE_N_CENTRES;
    const bool near = lufe_within_bound(input);

    for (const lufe_input_t(*centre)[LUFE_N_INPUTS] = lufe_centres; kernel != end; centre++) {
        uint32_t distance = near ? lufe_distance(input, *centre) : LUFE_FARTHEST;
        distance = distance < LUFE_FARTHEST ? distance : LUFE_FARTHEST;
        *kernel++ = (lufe_basis_t)lufe_halve(lufe_halvings(distance));
    }
}

#define LUFE_BASIS(basis, input) \
    lufe_basis_t basis[LUFE_N_BASIS]; \
    lufe_kernel(input, basis)
#define LUFE_SCORE LUFE_WEIGHTED_SUM

#endif
