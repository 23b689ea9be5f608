/* lufe_dot and lufe_distance on SMLAD (Cortex-M4, M7, M33), which multiplies two pairs of 16-bit
 * numbers and adds both products in one instruction.
 */
#ifndef LUFE_SUMS_ARM_H
#define LUFE_SUMS_ARM_H

#include "lufe_base.h"

#if __GNUC__ >= 8 || defined(__clang__)
#define LUFE_UNROLL _Pragma("GCC unroll 8")
#else
#define LUFE_UNROLL
#endif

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

/* Adds the terms in `count` whole words of `bits`-bit numbers. */
LUFE_INLINE uint32_t lufe_add_words(uint32_t sum, const lufe_word_t *a, const lufe_word_t *b,
                                    size_t count, uint8_t bits, bool squares)
{
    LUFE_UNROLL
    for (size_t i = 0; i < count; i++) {
        const uint32_t x = a[i].lanes, y = b[i].lanes;
        if (bits == 16) {
            sum = lufe_add_lanes(sum, x, y, squares);
        } else {
            sum = lufe_add_lanes(sum, lufe_even_bytes(x), lufe_even_bytes(y), squares);
            sum = lufe_add_lanes(sum, lufe_odd_bytes(x), lufe_odd_bytes(y), squares);
        }
    }
    return sum;
}

LUFE_INLINE int32_t lufe_dot(const lufe_basis_t *basis, const lufe_basis_t *weights, int32_t bias)
{
    const size_t per_word = 32 / LUFE_BASIS_BITS, words = LUFE_N_BASIS / per_word;
    int32_t sum = (int32_t)lufe_add_words((uint32_t)bias, (const lufe_word_t *)basis,
                                          (const lufe_word_t *)weights, words, LUFE_BASIS_BITS,
                                          false);
    for (size_t i = words * per_word; i < LUFE_N_BASIS; i++) {
        sum += basis[i] * weights[i];
    }
    return sum;
}

LUFE_INLINE uint32_t lufe_distance(const lufe_input_t *input, const lufe_input_t *centre)
{
    const size_t per_word = 32 / LUFE_INPUT_BITS, words = LUFE_N_INPUTS / per_word;
    uint32_t sum = lufe_add_words(0, (const lufe_word_t *)input, (const lufe_word_t *)centre,
                                  words, LUFE_INPUT_BITS, true);
    for (size_t i = words * per_word; i < LUFE_N_INPUTS; i++) {
        sum += (uint32_t)((input[i] - centre[i]) * (input[i] - centre[i]));
    }
    return sum;
}

#endif
