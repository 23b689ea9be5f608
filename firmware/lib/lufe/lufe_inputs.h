/* A model's conversion: all of its features, from floats or from integers, to inputs. */
#ifndef LUFE_INPUTS_H
#define LUFE_INPUTS_H

#include "lufe_convert.h"

LUFE_INLINE uint8_t lufe_convert_floats(const float *values, lufe_input_t *input)
{
    return lufe_from_floats(lufe_conversions, values, input, LUFE_N_INPUTS, LUFE_INPUT_BITS);
}

LUFE_INLINE uint8_t lufe_convert_ints(const int32_t *readings, lufe_input_t *input)
{
    return lufe_from_ints(lufe_conversions, readings, input, LUFE_N_INPUTS, LUFE_INPUT_BITS);
}

/* `indices`, in flash, say where each feature stands in the row. */
LUFE_INLINE void lufe_convert_row(const float *row, const uint32_t *indices, lufe_input_t *input)
{
    uint8_t flags = 0;
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        const float value = row[lufe_flash_u32(&indices[i])];
        input[i] = (lufe_input_t)lufe_convert_float(&lufe_conversions[i], value, &flags);
    }
}

#endif
