/* From the winner's margin to the chance that it is right. */
#ifndef LUFE_CONFIDENCE_H
#define LUFE_CONFIDENCE_H

#include "lufe_model.h"

#ifndef LUFE_ADAPTS /* an adapter finds the margin along its way */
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
#endif

/* Percent, read off a rising line through 17 points that stand 16 positions apart. */
#ifdef LUFE_ADAPTS
LUFE_CALLED
#else
static
#endif
uint8_t lufe_on_curve(const uint8_t *curve, uint32_t position)
{
    if (position >= 256) {
        return lufe_table_u8(&curve[16]);
    }
    const uint8_t *point = &curve[(uint8_t)position / 16];
    const uint8_t low = lufe_table_u8(point), high = lufe_table_u8(point + 1);
    return (uint8_t)(low + ((high - low) * ((uint8_t)position % 16) + 8) / 16);
}

LUFE_INLINE uint8_t lufe_confidence(uint32_t margin, uint8_t winner)
{
    const uint8_t *curve = &lufe_percent[sizeof lufe_percent > 17 ? 17u * winner : 0];
    return lufe_on_curve(curve, margin >> LUFE_CONFIDENCE_SHIFT);
}

#endif
