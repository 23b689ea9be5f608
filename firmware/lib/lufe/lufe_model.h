/* What every model does, whatever its parts: from values to inputs, and from inputs to scores.
 * Each head includes it, after the scorer.
 */
#ifndef LUFE_MODEL_H
#define LUFE_MODEL_H

#include "lufe_convert.h"

LUFE_INLINE uint8_t lufe_convert_floats(const float *values, lufe_input_t *input)
{
    return lufe_from_floats(lufe_conversions, values, input, LUFE_N_INPUTS, LUFE_INPUT_BITS);
}

LUFE_INLINE uint8_t lufe_convert_ints(const int32_t *readings, lufe_input_t *input)
{
    return lufe_from_ints(lufe_conversions, readings, input, LUFE_N_INPUTS, LUFE_INPUT_BITS);
}

/* `indices`, in flash, say where each feature stands in the row. Returns the flags. */
LUFE_INLINE uint8_t lufe_convert_row(const float *row, const uint32_t *indices, lufe_input_t *input)
{
    uint8_t flags = 0;
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        const float value = row[lufe_flash_u32(&indices[i])];
        input[i] = (lufe_input_t)lufe_convert_float(&lufe_conversions[i], value, &flags);
    }
    return flags;
}

/* A head adds these to its flags. A model with a guard has defined them already. */
#ifndef LUFE_GUARD_FLAGS
#define LUFE_GUARD_FLAGS(input) 0
#endif

/* Computed as it is needed: with one for each pair of classes, RAM could not hold them all. */
LUFE_CALLED int32_t lufe_score(const lufe_basis_t *basis, uint16_t index)
{
    return LUFE_SCORE(basis, index);
}

/* Stops at the last score. */
LUFE_INLINE void lufe_scores(const lufe_input_t *input, uint16_t first, uint16_t count,
                             int32_t *scores)
{
    LUFE_BASIS(basis, input);
    for (uint16_t index = first; count > 0 && index < LUFE_N_SCORES; count--) {
        *scores++ = lufe_score(basis, index++);
    }
}

#endif
