/* lufe_halvings and lufe_halve for AVR, step for step the plain C in lufe_rbf.h. */
#ifndef LUFE_RBF_AVR_H
#define LUFE_RBF_AVR_H

#include "lufe_base.h"

/* Adds a product to the result, starting at its byte A, B, C or D. A comes first, onto zeros. */
#define LUFE_AVR_ADD_AT_A "movw %A[h], r0 \n"
#define LUFE_AVR_ADD_AT_B "add %B[h], r0 \n adc %C[h], r1 \n adc %D[h], %[zero] \n"
#define LUFE_AVR_ADD_AT_C "add %C[h], r0 \n adc %D[h], r1 \n"
#define LUFE_AVR_ADD_AT_D "add %D[h], r0 \n"

/* One byte of the distance times one of the rate, unless either is known to be zero. */
#define LUFE_AVR_PARTIAL(byte, shift, rate_shift, place) \
    ".if (%[farthest] >> " #shift ") && (%[rate] >> " #rate_shift ") \n" \
    "ldi %[t], lo8(%[rate] >> " #rate_shift ") \n mul %" #byte "[d], %[t] \n" \
    LUFE_AVR_ADD_AT_##place ".endif \n"

#ifndef LUFE_UPDATABLE /* it needs the rate as a constant */
LUFE_INLINE uint32_t lufe_halvings(uint32_t distance)
{
    uint32_t halvings = LUFE_PEAK_HALVINGS;
    uint8_t scratch;

    __asm__(LUFE_AVR_PARTIAL(A, 0, 0, A) LUFE_AVR_PARTIAL(A, 0, 8, B) LUFE_AVR_PARTIAL(A, 0, 16, C)
            LUFE_AVR_PARTIAL(B, 8, 0, B) LUFE_AVR_PARTIAL(B, 8, 8, C) LUFE_AVR_PARTIAL(B, 8, 16, D)
            LUFE_AVR_PARTIAL(C, 16, 0, C) LUFE_AVR_PARTIAL(C, 16, 8, D)
            LUFE_AVR_PARTIAL(D, 24, 0, D) "clr r1"
            : [h] "+&r"(halvings), [t] "=&d"(scratch)
            : [d] "r"(distance), [zero] "r"((uint8_t)0), [rate] "n"(LUFE_RATE),
              [farthest] "n"(LUFE_FARTHEST));
    return halvings;
}
#endif

#define LUFE_AVR_HALVE_VALUE "lsr %B[v] \n ror %A[v] \n"

LUFE_INLINE uint16_t lufe_halve(uint32_t halvings)
{
    const uint16_t *step = lufe_halving_curve;
    uint16_t value;

    __asm__(
        /* The step to C, and the place along it to B. */
        "   lsr  %C[h] \n ror %B[h]   \n"
        "   lsr  %C[h] \n ror %B[h]   \n"
        "   lsl  %C[h]                \n"
        "   add  r30, %C[h]           \n"
        "   adc  r31, r1              \n"
        "   lpm  %A[v], Z+            \n"
        "   lpm  %B[v], Z+            \n"
        "   lpm  %A[h], Z             \n" /* the fall fits a byte, so low bytes suffice */
        "   neg  %A[h]                \n"
        "   add  %A[h], %A[v]         \n"
        "   mul  %A[h], %B[h]         \n"
        "   lsl  r0                   \n"
        "   sbc  %A[v], r1            \n"
        "   sbci %B[v], 0             \n"
        "   sub  r1, r1               \n"
        /* Shift by D. The last bit out is left in carry, and rounds. */
        "   sbrs %D[h], 3             \n"
        "   rjmp 1f                   \n"
        "   lsl  %A[v]                \n"
        "   mov  %A[v], %B[v]         \n"
        "   ldi  %B[v], 0             \n"
        "1: sbrs %D[h], 2             \n"
        "   rjmp 2f                   \n"
        LUFE_AVR_HALVE_VALUE LUFE_AVR_HALVE_VALUE LUFE_AVR_HALVE_VALUE LUFE_AVR_HALVE_VALUE
        "2: sbrs %D[h], 1             \n"
        "   rjmp 3f                   \n"
        LUFE_AVR_HALVE_VALUE LUFE_AVR_HALVE_VALUE
        "3: sbrs %D[h], 0             \n"
        "   rjmp 4f                   \n"
        LUFE_AVR_HALVE_VALUE
        "4: adc  %A[v], r1            \n"
        "   adc  %B[v], r1            \n"
        : [v] "=&d"(value), [h] "+r"(halvings), "+z"(step));
    return value;
}

#endif
