/* From scores to a class and a confidence. A tie goes to the class that comes first.
 * Scores are computed as they are needed: with one for each pair of classes, RAM could not hold
 * them all.
 */
#ifndef LUFE_DECIDE_H
#define LUFE_DECIDE_H

#include "lufe_sums.h"

LUFE_CALLED int32_t lufe_score(const lufe_basis_t *basis, uint16_t index)
{
    return lufe_dot(basis, lufe_weights[index], (int32_t)lufe_flash_u32(&lufe_biases[index]));
}

#if LUFE_N_SCORES == 1

LUFE_INLINE uint8_t lufe_winner(const lufe_basis_t *basis)
{
    return lufe_dot(basis, lufe_weights[0], (int32_t)lufe_flash_u32(lufe_biases)) > 0;
}

#elif LUFE_BY_VOTES

LUFE_CALLED uint8_t lufe_winner(const lufe_basis_t *basis)
{
    uint8_t votes[LUFE_N_CLASSES];
    uint8_t winner = 0;
    uint16_t pair = 0;

    /* Volatile keeps the compiler from calling memset, which a bare target may not have. */
    for (size_t i = 0; i < LUFE_N_CLASSES; i++) {
        ((volatile uint8_t *)votes)[i] = 0;
    }
    for (size_t first = 0; first < LUFE_N_CLASSES; first++) {
        for (size_t second = first + 1; second < LUFE_N_CLASSES; second++) {
            votes[lufe_score(basis, pair++) > 0 ? second : first]++;
        }
        if (votes[first] > votes[winner]) { /* its last pair has been counted */
            winner = (uint8_t)first;
        }
    }
    return winner;
}

#else

LUFE_CALLED uint8_t lufe_winner(const lufe_basis_t *basis)
{
    int32_t best = INT32_MIN;
    uint8_t winner = 0;

    for (uint16_t i = 0; i < LUFE_N_CLASSES; i++) {
        const int32_t score = lufe_score(basis, i);
        if (score > best) {
            best = score;
            winner = (uint8_t)i;
        }
    }
    return winner;
}

#endif

#ifdef LUFE_CONFIDENCE_SHIFT

/* The winner's lead over its nearest rival, or zero if it lost one of its pairs. */
static uint32_t lufe_margin(const lufe_basis_t *basis, uint8_t winner)
{
    uint32_t least = UINT32_MAX;
#if !LUFE_BY_VOTES
    const uint32_t best = (uint32_t)lufe_score(basis, winner);
#endif

    for (uint16_t rival = 0; rival < LUFE_N_CLASSES; rival++) {
        if (rival == winner) {
            continue;
        }
#if LUFE_BY_VOTES
        const uint16_t first = rival < winner ? rival : winner;
        const uint16_t second = rival < winner ? winner : rival;
        const uint16_t earlier = (uint16_t)(first * (2u * LUFE_N_CLASSES - 1 - first) / 2);
        const int32_t score = lufe_score(basis, (uint16_t)(earlier + second - first - 1));
        const uint32_t lead = (score > 0) == (winner == second) ? lufe_size(score) : 0;
#else
        const uint32_t lead = best - (uint32_t)lufe_score(basis, rival);
#endif
        least = lead < least ? lead : least;
    }
    return least;
}

/* Percent, read off a rising line through 17 points that stand 16 positions apart. */
static uint8_t lufe_confidence(uint32_t margin)
{
    const uint32_t position = margin >> LUFE_CONFIDENCE_SHIFT;
    if (position >= 256) {
        return lufe_flash_u8(&lufe_percent[16]);
    }
    const uint8_t *point = &lufe_percent[(uint8_t)position / 16];
    const uint8_t low = lufe_flash_u8(point), high = lufe_flash_u8(point + 1);
    return (uint8_t)(low + ((high - low) * ((uint8_t)position % 16) + 8) / 16);
}

#endif
#endif
