/* lufe_dot and lufe_distance on SMLAD (Cortex-M4, M7, M33), which multiplies two pairs of 16-bit
 * numbers and adds both products in one instruction.
 */
#ifndef LUFE_SUMS_ARM_H
#define LUFE_SUMS_ARM_H

#include "lufe_base.h"

/* Two 16-bit or four 8-bit numbers, at any alignment. */
typedef struct __attribute__((packed, may_alias)) {
    uint32_t lanes;
} lufe_word_t;

/* Bytes 0 and 2, or 1 and 3, widened to two 16-bit lanes. */
LUFE_INLINE uint32_t lufe_even_bytes(uint32_t bytes)
{
    uint32_t lanes;
    __asm__("sxtb16 %0, %1" : "=r"(lanes) : "r"(bytes));
    return lanes;
}

LUFE_INLINE uint32_t lufe_odd_bytes(uint32_t bytes)
{
    uint32_t lanes;
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(lanes) : "r"(bytes));
    return lanes;
}

/* Adds both lanes' products or, if `squares`, their squared differences. */
LUFE_INLINE uint32_t lufe_add_lanes(uint32_t sum, uint32_t a, uint32_t b, bool squares)
{
    if (squares) {
        __asm__("ssub16 %0, %1, %2" : "=r"(a) : "r"(a), "r"(b) : "cc");
        b = a;
    }
    __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

/* Adds the terms in one word of each vector. */
LUFE_INLINE uint32_t lufe_add_word(uint32_t sum, const void *a, const void *b, uint8_t bits,
                                   bool squares)
{
    const uint32_t x = ((const lufe_word_t *)a)->lanes, y = ((const lufe_word_t *)b)->lanes;
    if (bits == 16) {
        return lufe_add_lanes(sum, x, y, squares);
    }
    sum = lufe_add_lanes(sum, lufe_even_bytes(x), lufe_even_bytes(y), squares);
    return lufe_add_lanes(sum, lufe_odd_bytes(x), lufe_odd_bytes(y), squares);
}

/* Either way, a round of the loop takes 16 terms. */
#define LUFE_PER_WORD(bits) (32 / (bits))
#define LUFE_WORDS_A_ROUND(bits) ((bits) / 2)

LUFE_INLINE int32_t lufe_dot(const lufe_basis_t *basis, const lufe_basis_t *weights, int32_t sum)
{
    enum { STEP = LUFE_PER_WORD(LUFE_BASIS_BITS) };
    LUFE_REPEAT(LUFE_N_BASIS / STEP, LUFE_WORDS_A_ROUND(LUFE_BASIS_BITS), {
        sum = (int32_t)lufe_add_word((uint32_t)sum, basis, weights, LUFE_BASIS_BITS, false);
        basis += STEP;
        weights += STEP;
    });
    LUFE_REPEAT(LUFE_N_BASIS % STEP, 4, {
        sum = (int32_t)((uint32_t)sum + (uint32_t)(*basis++ * *weights++));
    });
    return sum;
}

LUFE_INLINE uint32_t lufe_distance(const lufe_input_t *input, const lufe_input_t *centre)
{
    enum { STEP = LUFE_PER_WORD(LUFE_INPUT_BITS) };
    uint32_t sum = 0;
    LUFE_REPEAT(LUFE_N_INPUTS / STEP, LUFE_WORDS_A_ROUND(LUFE_INPUT_BITS), {
        sum = lufe_add_word(sum, input, centre, LUFE_INPUT_BITS, true);
        input += STEP;
        centre += STEP;
    });
    LUFE_REPEAT(LUFE_N_INPUTS % STEP, 4, {
        const uint32_t difference = (uint32_t)(*input++ - *centre++);
        sum += difference * difference;
    });
    return sum;
}

#endif
