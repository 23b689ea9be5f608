/* A regressor's adapter, which follows lufe_value.h. It keeps three levels of four bytes each and
 * the count of readings, and then centres for the guard if there is one.
 */
#ifndef LUFE_OFFSET_H
#define LUFE_OFFSET_H

#include "lufe_learnt.h"

enum { LUFE_AT_MEAN_ERROR = 0, LUFE_AT_OFFSET = 4, LUFE_AT_WIDENING = 8, LUFE_AT_COUNT = 12 };

#define LUFE_LONGEST_MEAN 64
#define LUFE_LIMIT (INT32_C(1) << 28) /* on each level, so that no sum passes 31 bits */
#define LUFE_DOUBT 5                  /* training counts as this many readings with no error */

#if LUFE_N_LEARNT_CENTRES
#define LUFE_LEARNT_CENTRES (LUFE_STATE + LUFE_AT_COUNT + 1)
#define LUFE_LEARNT_SCALES lufe_guard_scales
#include "lufe_learnt_centres.h"
#endif

LUFE_CALLED int32_t lufe_within(int32_t number, int32_t limit)
{
    return number < -limit ? -limit : number > limit ? limit : number;
}

LUFE_CALLED int32_t lufe_learnt_level(uint8_t at)
{
    const uint32_t high = lufe_get_u16(LUFE_STATE + at + 2);
    return lufe_within((int32_t)(high << 16 | lufe_get_u16(LUFE_STATE + at)), LUFE_LIMIT);
}

LUFE_INLINE int32_t lufe_adapt_level(int32_t level)
{
    return lufe_clip_level(level + lufe_learnt_level(LUFE_AT_OFFSET));
}

LUFE_INLINE int32_t lufe_adapt_half(int32_t half)
{
    const int32_t widening = lufe_learnt_level(LUFE_AT_WIDENING);
    return widening > 0 ? half + widening : half;
}

LUFE_INLINE uint8_t lufe_adapt_flags(const lufe_input_t *input, uint8_t flags)
{
#if LUFE_N_LEARNT_CENTRES
    if (flags & LUFE_FLAG_UNKNOWN) {
        lufe_nearest_learnt_t found;
        lufe_nearest_learnt(input, &found);
        if (found.distance <= LUFE_GUARD_THRESHOLD) {
            flags &= (uint8_t)~LUFE_FLAG_UNKNOWN;
        }
    }
#endif
    (void)input;
    return flags;
}

/* The inverse of lufe_uncurve, rounded towards zero and clipped. */
LUFE_INLINE int32_t lufe_level_of(int32_t scaled)
{
    uint32_t size = lufe_size(scaled), doublings = 0;
#ifdef LUFE_TARGET_KNEE_BITS
    for (; LUFE_TARGET_KNEE_BITS != 0 && size >> LUFE_TARGET_KNEE_BITS > 1; size >>= 1) {
        doublings += UINT32_C(1) << LUFE_TARGET_KNEE_BITS;
    }
#endif
    size = size + doublings < INT32_MAX ? size + doublings : INT32_MAX;
    return lufe_clip_level(scaled < 0 ? -(int32_t)size : (int32_t)size);
}

LUFE_CALLED void lufe_learn(const lufe_input_t *input, uint8_t flags, int32_t scaled)
{
    LUFE_BASIS(basis, input);
    const int32_t truth = lufe_level_of(scaled), level = lufe_level(lufe_score(basis, 0));
    /* Each is within 2^30 of zero, so only the greatest difference needs care. */
    const int32_t error = truth - LUFE_LIMIT > level ? LUFE_LIMIT : lufe_within(truth - level, LUFE_LIMIT);
    uint8_t *const count = LUFE_STATE + LUFE_AT_COUNT;
    int32_t mean = lufe_learnt_level(LUFE_AT_MEAN_ERROR);

    *count = *count < LUFE_LONGEST_MEAN ? (uint8_t)(*count + 1) : LUFE_LONGEST_MEAN;
    mean += lufe_divided(error - mean, *count);
#ifdef LUFE_SPREAD_GAIN
    /* Only as much of the mean is doubted as chance could explain. */
    const int32_t half = lufe_within(lufe_half_width(basis), LUFE_LIMIT);
    const int32_t doubted = lufe_within(mean, 4 * half);
#else
    const int32_t half = 0, doubted = mean;
#endif
    const uint8_t weight = (uint8_t)(*count + LUFE_DOUBT);
    const int32_t offset = mean - lufe_divided(LUFE_DOUBT * doubted, weight);
    /* A 90% interval reaches about twice the mean size of an error. */
    const int32_t lacking = lufe_within(2 * (int32_t)lufe_size(error - offset) - half, LUFE_LIMIT);
    int32_t widening = lufe_learnt_level(LUFE_AT_WIDENING);
    widening += lufe_divided(lacking - widening, weight);

    lufe_set(LUFE_STATE + LUFE_AT_MEAN_ERROR, (uint32_t)mean, 4);
    lufe_set(LUFE_STATE + LUFE_AT_OFFSET, (uint32_t)offset, 4);
    lufe_set(LUFE_STATE + LUFE_AT_WIDENING, (uint32_t)widening, 4);
#if LUFE_N_LEARNT_CENTRES
    lufe_learn_centre(input, flags, LUFE_GUARD_THRESHOLD);
#endif
    (void)flags;
}

#endif
