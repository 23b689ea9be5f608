/* Scores are computed as they are needed: with one for each pair of classes, RAM could not hold
 * them all. Include it after the scorer.
 */
#ifndef LUFE_SCORES_H
#define LUFE_SCORES_H

/* A head adds these to its flags. A model with a guard has defined them already. */
#ifndef LUFE_GUARD_FLAGS
#define LUFE_GUARD_FLAGS(input) 0
#endif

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
