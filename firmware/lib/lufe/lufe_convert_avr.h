/* lufe_convert_float for AVR, step for step the plain C in lufe_convert.h. The chip shifts one bit
 * at a time, so the mantissa is placed by a multiplication and whole-byte moves instead.
 */
#ifndef LUFE_CONVERT_AVR_H
#define LUFE_CONVERT_AVR_H

#include "lufe_base.h"

#define LUFE_AVR_NEGATE_X \
    "com %D[x] \n com %C[x] \n com %B[x] \n neg %A[x] \n" \
    "sbci %B[x], -1 \n sbci %C[x], -1 \n sbci %D[x], -1 \n"

LUFE_INLINE int16_t lufe_convert_float(const lufe_conversion_t *conversion, float value,
                                       uint8_t *flags)
{
    uint16_t input;
    uint16_t scratch;

    __asm__(
        /* Unpack: the sign to T, the exponent to D, the mantissa to C:B:A. */
        "   lpm  %A[t], Z+           \n" /* half_step */
        "   lpm  %B[t], Z+           \n" /* curved */
        "   adiw r30, 2              \n"
        "   bst  %D[x], 7            \n"
        "   lsl  %C[x]               \n"
        "   rol  %D[x]               \n"
        "   cpi  %D[x], 0xff         \n"
        "   brne 1f                  \n"
        "   or   %A[x], %B[x]        \n"
        "   or   %A[x], %C[x]        \n"
        "   breq 10f                 \n"
        "   ori  %[flags], %[nan]    \n"
        "   sbiw r30, 2              \n"
        "   lpm  %A[q], Z+           \n" /* fill */
        "   lpm  %B[q], Z+           \n"
        "   rjmp 9f                  \n"
        "10:ori  %[flags], %[inf]    \n"
        "11:ldi  %D[x], 0x40         \n" /* the ceiling */
        "12:clr  %C[x]               \n"
        "   clr  %B[x]               \n"
        "   clr  %A[x]               \n"
        "   rjmp 5f                  \n"
        "13:clr  %D[x]               \n"
        "   rjmp 12b                 \n"
        "1: sec                      \n"
        "   ror  %C[x]               \n"
        "   sub  %D[x], %A[t]        \n" /* length */
        "   brlo 13b                 \n"
#if LUFE_ANY_CURVED
        /* Past the knee: (doublings + mantissa / 2^23) * 2^13. */
        "   sbrs %B[t], 0            \n"
        "   rjmp 2f                  \n"
        "   cpi  %D[x], 14           \n"
        "   brlo 2f                  \n"
        "   subi %D[x], 13           \n"
        "   lsl  %C[x]               \n" /* the hidden bit has just been counted in D */
        "   lsr  %D[x] \n ror %C[x]  \n"
        "   lsr  %D[x] \n ror %C[x] \n ror %B[x] \n"
        "   lsr  %D[x] \n ror %C[x] \n ror %B[x] \n"
        "   rjmp 31f                 \n"
#endif
        /* x = mantissa << (length % 8) */
        "2: cpi  %D[x], 31           \n"
        "   brsh 11b                 \n"
        "   mov  %B[t], %D[x]        \n"
        "   ldi  %A[t], 1            \n"
        "   sbrc %B[t], 1            \n"
        "   ldi  %A[t], 4            \n"
        "   sbrc %B[t], 0            \n"
        "   lsl  %A[t]               \n"
        "   sbrc %B[t], 2            \n"
        "   swap %A[t]               \n"
        "   mul  %B[x], %A[t]        \n"
        "   movw %A[q], r0           \n"
        "   mul  %A[x], %A[t]        \n"
        "   movw %A[x], r0           \n"
        "   mul  %C[x], %A[t]        \n"
        "   movw %C[x], r0           \n"
        "   clr  r1                  \n"
        "   or   %B[x], %A[q]        \n"
        "   or   %C[x], %B[q]        \n"
        /* Drop 3 - length / 8 bytes. The last bit out is left in carry, and rounds. */
        "   sbrc %B[t], 4            \n"
        "   rjmp 3f                  \n"
        "   lsl  %B[x]               \n"
        "   movw %A[x], %C[x]        \n"
        "   ldi  %C[x], 0            \n"
        "   ldi  %D[x], 0            \n"
        "   sbrc %B[t], 3            \n"
        "   rjmp 4f                  \n"
        "3: sbrc %B[t], 3            \n"
        "   rjmp 5f                  \n"
        "   lsl  %A[x]               \n"
        "31:mov  %A[x], %B[x]        \n"
        "   mov  %B[x], %C[x]        \n"
        "   mov  %C[x], %D[x]        \n"
        "   ldi  %D[x], 0            \n"
        "4: adc  %A[x], r1 \n adc %B[x], r1 \n adc %C[x], r1 \n"
        /* away = fixed - offset: its size to x, and its sign to T. */
        "5: brtc 6f                  \n" LUFE_AVR_NEGATE_X
        "6: lpm  r0, Z+ \n sub %A[x], r0 \n"
        "   lpm  r0, Z+ \n sbc %B[x], r0 \n"
        "   lpm  r0, Z+ \n sbc %C[x], r0 \n"
        "   lpm  r0, Z+ \n sbc %D[x], r0 \n"
        "   bst  %D[x], 7            \n"
        "   brtc 7f                  \n" LUFE_AVR_NEGATE_X
        "7: lpm  %A[t], Z+           \n" /* span */
        "   lpm  %B[t], Z+           \n"
        "   cp   %A[t], %A[x] \n cpc %B[t], %B[x] \n cpc r1, %C[x] \n cpc r1, %D[x] \n"
        "   brsh 8f                  \n"
        "   movw %A[x], %A[t]        \n"
        "   ori  %[flags], %[full]   \n"
        /* q = round(x * gain / 2^16), with the byte below q in C and zero in D. */
        "8: lpm  %A[t], Z+           \n"
        "   lpm  %B[t], Z+           \n"
        "   clr  %D[x]               \n"
        "   mul  %B[x], %B[t]        \n"
        "   movw %A[q], r0           \n"
        "   mul  %A[x], %A[t]        \n"
        "   mov  %C[x], r1           \n"
        "   mul  %A[x], %B[t]        \n"
        "   add  %C[x], r0 \n adc %A[q], r1 \n adc %B[q], %D[x] \n"
        "   mul  %B[x], %A[t]        \n"
        "   add  %C[x], r0 \n adc %A[q], r1 \n adc %B[q], %D[x] \n"
        "   clr  r1                  \n"
        "   lsl  %C[x]     \n adc %A[q], r1 \n adc %B[q], r1 \n"
        "   brtc 9f                  \n"
        "   neg  %B[q] \n neg %A[q] \n sbc %B[q], r1 \n"
        "9:                          \n"
        : [q] "=&r"(input), [t] "=&d"(scratch), [x] "+d"(value), [flags] "+d"(*flags),
          "+z"(conversion)
        : [full] "n"(LUFE_FLAG_SATURATED), [nan] "n"(LUFE_FLAG_MISSING),
          [inf] "n"(LUFE_FLAG_INFINITE));
    return (int16_t)input;
}

#endif
