/* The whole runtime, for the model whose tables were included just before this file:
 *
 *     raw values -> inputs -> basis (the inputs, or the kernel at each centre) -> scores -> class
 */
#ifndef LUFE_MODEL_H
#define LUFE_MODEL_H

#include "lufe_convert.h"
#include "lufe_decide.h"

/* Declares `basis` for `input`. */
#if LUFE_N_CENTRES
#include "lufe_rbf.h"
#define LUFE_BASIS(basis, input) \
    lufe_basis_t basis[LUFE_N_BASIS]; \
    lufe_kernel(input, basis)
#else
#define LUFE_BASIS(basis, input) const lufe_basis_t *const basis = input
#endif

LUFE_INLINE uint8_t lufe_convert_floats(const float *values, lufe_input_t *input)
{
    uint8_t flags = 0;
    for (const lufe_conversion_t *c = lufe_conversions; c != lufe_conversions + LUFE_N_INPUTS; c++) {
        *input++ = (lufe_input_t)lufe_convert_float(c, *values++, &flags);
    }
    return flags;
}

LUFE_INLINE uint8_t lufe_convert_ints(const int32_t *readings, lufe_input_t *input)
{
    uint8_t flags = 0;
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        input[i] = (lufe_input_t)lufe_convert_int(&lufe_conversions[i], readings[i], &flags);
    }
    return flags;
}

#ifndef LUFE_WINDOW
LUFE_INLINE void lufe_convert_row(const float *row, lufe_input_t *input)
{
    uint8_t flags = 0;
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        const float value = row[lufe_flash_u32(&lufe_indices[i])];
        input[i] = (lufe_input_t)lufe_convert_float(&lufe_conversions[i], value, &flags);
    }
}
#endif

LUFE_INLINE uint8_t lufe_predict(const lufe_input_t *input)
{
    LUFE_BASIS(basis, input);
    return lufe_winner(basis);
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

/* `flags` are the conversion's. `scores` may be NULL. */
static lufe_result_t lufe_classify(const lufe_input_t *input, uint8_t flags, int32_t *scores)
{
    lufe_result_t result;
    LUFE_BASIS(basis, input);

    for (uint16_t index = 0; scores != NULL && index < LUFE_N_SCORES; index++) {
        scores[index] = lufe_score(basis, index);
    }
    result.label = lufe_winner(basis);
    result.flags = flags;
#ifdef LUFE_CONFIDENCE_SHIFT
    result.confidence = lufe_confidence(lufe_margin(basis, result.label));
#if LUFE_UNSURE_BELOW
    if (result.confidence < LUFE_UNSURE_BELOW) {
        result.flags |= LUFE_FLAG_UNSURE;
    }
#endif
#else
    result.confidence = 0;
#endif
    return result;
}

/* An index that is no class gives an empty name. */
LUFE_INLINE const char *lufe_label(int index, char *buffer)
{
    char *end = buffer;
    if (index >= 0 && index < LUFE_N_CLASSES) {
        for (const char *letter = lufe_labels[index]; lufe_flash_u8(letter) != 0; letter++) {
            *end++ = (char)lufe_flash_u8(letter);
        }
    }
    *end = '\0';
    return buffer;
}

#endif
