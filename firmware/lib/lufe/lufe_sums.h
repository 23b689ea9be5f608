/* The two inner loops. Each takes a vector in RAM and a row of a table.
 *
 *   lufe_dot       bias + the sum of basis[i] * weights[i], over LUFE_N_BASIS
 *   lufe_distance  the sum of (input[i] - centre[i])^2, over LUFE_N_INPUTS
 *
 * The quantiser has proved that neither can overflow. Both are exact, so every path agrees. The sums
 * are unsigned, so that tables from a forged update give a wrong answer and no worse.
 */
#ifndef LUFE_SUMS_H
#define LUFE_SUMS_H

#include "lufe_base.h"

/* Does `term` a constant number of times, `unroll` (4 or 8) to a round. Compilers do not unroll at
 * -Os, and counting would otherwise take as long as the terms. */
#define LUFE_TWICE(term) term term
#define LUFE_REPEAT(count, unroll, term) \
    do { \
        for (size_t rounds = (count) / (unroll); rounds != 0; rounds--) { \
            LUFE_TWICE(LUFE_TWICE(term)) \
            if ((unroll) == 8) { LUFE_TWICE(LUFE_TWICE(term)) } \
        } \
        if ((count) % (unroll) & 4) { LUFE_TWICE(LUFE_TWICE(term)) } \
        if ((count) & 2) { LUFE_TWICE(term) } \
        if ((count) & 1) { term } \
    } while (0)

#if defined(LUFE_TUNED_AVR)
#include "lufe_sums_avr.h"
#elif defined(LUFE_TUNED_ARM)
#include "lufe_sums_arm.h"
#else

#define lufe_table_signed(address) \
    (sizeof *(address) == 1 ? (int8_t)lufe_table_u8(address) : (int16_t)lufe_table_u16(address))

LUFE_INLINE int32_t lufe_dot(const lufe_basis_t *basis, const lufe_basis_t *weights, int32_t sum)
{
    LUFE_REPEAT(LUFE_N_BASIS, 4, {
        sum = (int32_t)((uint32_t)sum + (uint32_t)((int32_t)*basis++ * lufe_table_signed(weights)));
        weights++;
    });
    return sum;
}

LUFE_INLINE uint32_t lufe_distance(const lufe_input_t *input, const lufe_input_t *centre)
{
    uint32_t sum = 0;
    LUFE_REPEAT(LUFE_N_INPUTS, 4, {
        const uint32_t difference = (uint32_t)((int32_t)*input++ - lufe_table_signed(centre));
        sum += difference * difference;
        centre++;
    });
    return sum;
}

#endif

/* A score as a weighted sum of the basis, for the scorers that are no more than that. */
#define LUFE_WEIGHTED_SUM(basis, index) \
    lufe_dot(basis, lufe_weights[index], (int32_t)lufe_table_u32(&lufe_biases[index]))

#endif
