/* lufe_high_product(a, b) is a * b / 2^32, rounded. Small chips multiply 64 bits slowly. */
#ifndef LUFE_HIGH_PRODUCT_H
#define LUFE_HIGH_PRODUCT_H

#include "lufe_base.h"

#ifdef LUFE_TUNED_AVR

/* Adds the product of a byte of each to two bytes of the sum, and the carry to a third. The terms
 * go from the lowest column up, so that the third byte never overflows. */
#define LUFE_AVR_TERM(i, j, first, second) \
    "mul %" #i "[a], %" #j "[b] \n add %" #first ", r0 \n adc %" #second ", r1 \n"
#define LUFE_AVR_INTO(third) "adc %" #third ", %[zero] \n"
#define LUFE_AVR_COLUMN_1(i, j) LUFE_AVR_TERM(i, j, B[low], C[low]) LUFE_AVR_INTO(D[low])
#define LUFE_AVR_COLUMN_2(i, j) LUFE_AVR_TERM(i, j, C[low], D[low]) LUFE_AVR_INTO(A[high])
#define LUFE_AVR_COLUMN_3(i, j) LUFE_AVR_TERM(i, j, D[low], A[high]) LUFE_AVR_INTO(B[high])
#define LUFE_AVR_COLUMN_4(i, j) LUFE_AVR_TERM(i, j, A[high], B[high]) LUFE_AVR_INTO(C[high])
#define LUFE_AVR_COLUMN_5(i, j) LUFE_AVR_TERM(i, j, B[high], C[high]) LUFE_AVR_INTO(D[high])

LUFE_CALLED uint32_t lufe_high_product(uint32_t a, uint32_t b)
{
    uint32_t low = UINT32_C(1) << 31, high = 0;
    __asm__(LUFE_AVR_TERM(A, A, A[low], B[low])
            LUFE_AVR_COLUMN_1(A, B) LUFE_AVR_COLUMN_1(B, A)
            LUFE_AVR_COLUMN_2(A, C) LUFE_AVR_COLUMN_2(B, B) LUFE_AVR_COLUMN_2(C, A)
            LUFE_AVR_COLUMN_3(A, D) LUFE_AVR_COLUMN_3(B, C)
            LUFE_AVR_COLUMN_3(C, B) LUFE_AVR_COLUMN_3(D, A)
            LUFE_AVR_COLUMN_4(B, D) LUFE_AVR_COLUMN_4(C, C) LUFE_AVR_COLUMN_4(D, B)
            LUFE_AVR_COLUMN_5(C, D) LUFE_AVR_COLUMN_5(D, C)
            LUFE_AVR_TERM(D, D, C[high], D[high]) "clr r1"
            : [low] "+&r"(low), [high] "+&r"(high)
            : [a] "r"(a), [b] "r"(b), [zero] "r"((uint8_t)0));
    return high;
}

#else

LUFE_CALLED uint32_t lufe_high_product(uint32_t a, uint32_t b)
{
    const uint16_t a0 = (uint16_t)a, a1 = (uint16_t)(a >> 16);
    const uint16_t b0 = (uint16_t)b, b1 = (uint16_t)(b >> 16);
    const uint32_t first = (uint32_t)a1 * b0 + ((uint32_t)a0 * b0 >> 16) + 0x8000u;
    const uint32_t second = (uint32_t)a0 * b1 + (uint16_t)first;
    return (uint32_t)a1 * b1 + (first >> 16) + (second >> 16);
}

#endif

#endif
