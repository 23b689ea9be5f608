/* lufe_dot and lufe_distance on AVR's 8 x 8 multiplier. avr-gcc would call a library routine for
 * each term. X walks the vector in RAM and Z the row of the table.
 */
#ifndef LUFE_SUMS_AVR_H
#define LUFE_SUMS_AVR_H

#include "lufe_base.h"

#define LUFE_AVR_LOAD_8 "ld %A[a], X+ \n " LUFE_AVR_READ " %A[b], Z+ \n"
#define LUFE_AVR_LOAD_16 LUFE_AVR_LOAD_8 "ld %B[a], X+ \n " LUFE_AVR_READ " %B[b], Z+ \n"

/* Adds a signed product, whose sign is in carry, to the sum's bytes 1 to 3. */
#define LUFE_AVR_ADD_MIDDLE \
    "sbc %D[sum], %[zero] \n add %B[sum], r0 \n adc %C[sum], r1 \n adc %D[sum], %[zero] \n"

/* Adds high(a) * high(b) * 2^16 + low(a) * low(b) in one chain of carries. */
#define LUFE_AVR_ADD_ENDS(a, b) \
    "muls %B[" #a "], %B[" #b "] \n movw %A[t], r0 \n mul %A[" #a "], %A[" #b "] \n" \
    "add %A[sum], r0 \n adc %B[sum], r1 \n adc %C[sum], %A[t] \n adc %D[sum], %B[t] \n"

/* 12 cycles. */
#define LUFE_AVR_PRODUCT_8 \
    LUFE_AVR_LOAD_8 "muls %A[a], %A[b] \n sbc %A[t], %A[t] \n" \
    "add %A[sum], r0 \n adc %B[sum], r1 \n adc %C[sum], %A[t] \n adc %D[sum], %A[t] \n"

/* 31 cycles. */
#define LUFE_AVR_PRODUCT_16 \
    LUFE_AVR_LOAD_16 LUFE_AVR_ADD_ENDS(a, b) \
    "mulsu %B[a], %A[b] \n" LUFE_AVR_ADD_MIDDLE "mulsu %B[b], %A[a] \n" LUFE_AVR_ADD_MIDDLE

/* 13 cycles. The difference's size fits a byte, and 256 squares fit three. */
#define LUFE_AVR_SQUARE_8 \
    LUFE_AVR_LOAD_8 "sub %A[a], %A[b] \n brge 2f \n neg %A[a] \n 2: mul %A[a], %A[a] \n" \
    "add %A[sum], r0 \n adc %B[sum], r1 \n adc %C[sum], %[zero] \n" \
    ".if %[count] > 256 \n adc %D[sum], %[zero] \n .endif \n"

/* 27 cycles. fmulsu doubles its product, which makes both middle terms of a square at once. */
#define LUFE_AVR_SQUARE_16 \
    LUFE_AVR_LOAD_16 "sub %A[a], %A[b] \n sbc %B[a], %B[b] \n" LUFE_AVR_ADD_ENDS(a, a) \
    "fmulsu %B[a], %A[a] \n" LUFE_AVR_ADD_MIDDLE

#define LUFE_AVR_SUM(code, total, vector, row, length) \
    do { \
        uint16_t a, b, t, n; \
        __asm__(code "clr r1" \
                : [sum] "+&r"(total), [a] "=&a"(a), [b] "=&a"(b), [t] "=&r"(t), [n] "=&d"(n), \
                  "+x"(vector), "+z"(row) \
                : [count] "n"(length), [zero] "r"((uint8_t)0) \
                : "memory"); \
    } while (0)

LUFE_INLINE int32_t lufe_dot(const lufe_basis_t *basis, const lufe_basis_t *weights, int32_t sum)
{
#if LUFE_BASIS_BITS == 8
    LUFE_AVR_SUM(LUFE_AVR_BY_4(LUFE_AVR_PRODUCT_8), sum, basis, weights, LUFE_N_BASIS);
#else
    LUFE_AVR_SUM(LUFE_AVR_BY_2(LUFE_AVR_PRODUCT_16), sum, basis, weights, LUFE_N_BASIS);
#endif
    return sum;
}

LUFE_INLINE uint32_t lufe_distance(const lufe_input_t *input, const lufe_input_t *centre)
{
    uint32_t sum = 0;
#if LUFE_INPUT_BITS == 8
    LUFE_AVR_SUM(LUFE_AVR_BY_4(LUFE_AVR_SQUARE_8), sum, input, centre, LUFE_N_INPUTS);
#else
    LUFE_AVR_SUM(LUFE_AVR_BY_2(LUFE_AVR_SQUARE_16), sum, input, centre, LUFE_N_INPUTS);
#endif
    return sum;
}

#endif
