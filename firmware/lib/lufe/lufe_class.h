/* The head of a classifier. A tie goes to the class that comes first.
 * A calibrated model includes lufe_confidence.h before this file.
 */
#ifndef LUFE_CLASS_H
#define LUFE_CLASS_H

#include "lufe_model.h"

#ifdef LUFE_ADAPTS

/* lufe_prototypes.h gives it. It sets the label and the confidence, and may clear `unknown`. */
LUFE_CALLED void lufe_adapt(const lufe_input_t *input, const lufe_basis_t *basis,
                            lufe_result_t *result);

#elif LUFE_N_SCORES == 1

LUFE_INLINE uint8_t lufe_winner(const lufe_basis_t *basis)
{
    return LUFE_SCORE(basis, 0) > 0;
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

/* `flags` are the conversion's. `scores` may be NULL. */
static lufe_result_t lufe_answer(const lufe_input_t *input, uint8_t flags, int32_t *scores)
{
    lufe_result_t result;
    LUFE_BASIS(basis, input);

    for (uint16_t index = 0; scores != NULL && index < LUFE_N_SCORES; index++) {
        scores[index] = lufe_score(basis, index);
    }
#ifndef LUFE_ADAPTS
    result.label = lufe_winner(basis);
#endif
    result.flags = flags | LUFE_GUARD_FLAGS(input);
#ifdef LUFE_CONFIDENCE_SHIFT
#ifdef LUFE_ADAPTS
    lufe_adapt(input, basis, &result);
#else
    result.confidence = lufe_confidence(lufe_margin(basis, result.label), result.label);
#endif
    if (result.confidence + 1 <= LUFE_UNSURE_BELOW) { /* "< 0" would draw a warning */
        result.flags |= LUFE_FLAG_UNSURE;
    }
#else
    result.confidence = 0;
#endif
    return result;
}

LUFE_INLINE uint8_t lufe_predict(const lufe_input_t *input)
{
#ifdef LUFE_ADAPTS
    return lufe_answer(input, 0, NULL).label;
#else
    LUFE_BASIS(basis, input);
    return lufe_winner(basis);
#endif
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
