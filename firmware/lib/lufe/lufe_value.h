/* The head of a regressor. The first score gives the value, and the second the interval's width:
 *
 *     level  = clip(LUFE_OFFSET + score * 2^LUFE_SHIFT * LUFE_GAIN / 2^32)
 *     scaled = level, expanded if LUFE_TARGET_KNEE_BITS is not 0
 *     value  = scaled * LUFE_STEP * 2^LUFE_STEP_EXPONENT, which is scaled / 10^decimals
 *
 * The offset and the gains are at most 2^29, so no score can make a level overflow.
 */
#ifndef LUFE_VALUE_H
#define LUFE_VALUE_H

#include "lufe_high_product.h"
#include "lufe_model.h"

/* How many levels a score of this size stands for. */
LUFE_INLINE int32_t lufe_levels(uint32_t size, uint32_t gain)
{
    size = (size < UINT32_MAX >> LUFE_SHIFT ? size : UINT32_MAX >> LUFE_SHIFT) << LUFE_SHIFT;
    return (int32_t)lufe_high_product(size, gain);
}

LUFE_INLINE int32_t lufe_clip_level(int32_t level)
{
    return level < LUFE_LOWEST ? LUFE_LOWEST : level > LUFE_HIGHEST ? LUFE_HIGHEST : level;
}

LUFE_CALLED int32_t lufe_level(int32_t score)
{
    const int32_t moved = lufe_levels(lufe_size(score), LUFE_GAIN);
    return lufe_clip_level(LUFE_OFFSET + (score < 0 ? -moved : moved));
}

#ifdef LUFE_TARGET_KNEE_BITS
/* Past the knee, the result doubles for each knee's worth of level. */
LUFE_CALLED int32_t lufe_uncurve(int32_t level)
{
    const uint32_t knee = UINT32_C(1) << LUFE_TARGET_KNEE_BITS;
    uint32_t size = lufe_size(level);
    if (LUFE_TARGET_KNEE_BITS != 0 && size >= knee) {
        size = (knee + (size & (knee - 1))) << ((uint8_t)((size >> LUFE_TARGET_KNEE_BITS) - 1) & 31);
    }
    return (int32_t)(level < 0 ? 0 - size : size);
}
#else
#define lufe_uncurve(level) (level)
#endif

/* Assembled from its bits. It is within 0.52 of a float's last place of the true quotient. */
LUFE_CALLED float lufe_to_float(int32_t scaled)
{
    union {
        uint32_t bits;
        float value;
    } result = {0};
    uint32_t size = lufe_size(scaled);
    /* One less than the float's field, since the mantissa's leading bit is added to it. */
    uint8_t exponent = (uint8_t)(189 + LUFE_STEP_EXPONENT);

    if (size != 0) {
        for (; (uint8_t)(size >> 24) == 0; size <<= 8) {
            exponent = (uint8_t)(exponent - 8);
        }
        for (; size >> 31 == 0; size <<= 1) {
            exponent--;
        }
        size = lufe_high_product(size, LUFE_STEP);
        if (size >> 31 == 0) {
            size <<= 1;
            exponent--;
        }
        const uint16_t top = (uint16_t)((scaled < 0 ? 0x8000u : 0) | (unsigned)exponent << 7);
        result.bits = ((uint32_t)top << 16) + (size >> 8) + ((uint8_t)size >> 7);
    }
    return result.value;
}

/* Half of the interval's width, in levels. */
#ifdef LUFE_SPREAD_GAIN
LUFE_INLINE int32_t lufe_half_width(const lufe_basis_t *basis)
{
    const int32_t error = lufe_score(basis, 1);
    return lufe_levels((uint32_t)(error > LUFE_LEAST_SPREAD ? error : LUFE_LEAST_SPREAD),
                       LUFE_SPREAD_GAIN);
}
#endif

#ifdef LUFE_ADAPTS /* lufe_offset.h gives these */
LUFE_INLINE int32_t lufe_adapt_level(int32_t level);
LUFE_INLINE int32_t lufe_adapt_half(int32_t half);
LUFE_INLINE uint8_t lufe_adapt_flags(const lufe_input_t *input, uint8_t flags);
#else
#define lufe_adapt_level(level) (level)
#define lufe_adapt_half(half) (half)
#define lufe_adapt_flags(input, flags) (flags)
#endif

LUFE_INLINE int32_t lufe_predict(const lufe_input_t *input)
{
    LUFE_BASIS(basis, input);
    return lufe_uncurve(lufe_adapt_level(lufe_level(lufe_score(basis, 0))));
}

/* `flags` are the conversion's. `scores` may be NULL. */
static lufe_estimate_t lufe_answer(const lufe_input_t *input, uint8_t flags, int32_t *scores)
{
    lufe_estimate_t result;
    result.flags = lufe_adapt_flags(input, (uint8_t)(flags | LUFE_GUARD_FLAGS(input)));
    LUFE_BASIS(basis, input);

    for (uint16_t index = 0; scores != NULL && index < LUFE_N_SCORES; index++) {
        scores[index] = lufe_score(basis, index);
    }
    const int32_t level = lufe_adapt_level(lufe_level(lufe_score(basis, 0)));
    result.scaled = lufe_uncurve(level);
    result.value = lufe_to_float(result.scaled);
#ifdef LUFE_SPREAD_GAIN
    const int32_t half = lufe_adapt_half(lufe_half_width(basis));
    result.scaled_low = lufe_uncurve(level - half < LUFE_LOWEST ? LUFE_LOWEST : level - half);
    result.scaled_high = lufe_uncurve(level + half > LUFE_HIGHEST ? LUFE_HIGHEST : level + half);
    result.low = lufe_to_float(result.scaled_low);
    result.high = lufe_to_float(result.scaled_high);
#else
    result.scaled_low = result.scaled_high = result.scaled;
    result.low = result.high = result.value;
#endif
    return result;
}

#endif
