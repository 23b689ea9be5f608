/* The conversion for AVR. The chip shifts one bit at a time, so a number is placed by a
 * multiplication and whole-byte moves instead. Each byte of a table costs three cycles to read, so
 * `fixed` and the offset have three bytes unless LUFE_ANY_WIDE.
 *
 * X walks the values, Y the inputs and Z the table. A to D are the bytes of x. A number's length is
 * how many bits its `fixed` has before the point.
 */
#ifndef LUFE_CONVERT_AVR_H
#define LUFE_CONVERT_AVR_H

#include "lufe_base.h"

#if LUFE_ANY_WIDE
#define LUFE_IF_WIDE(...) __VA_ARGS__
#define LUFE_FIXED_BITS 30
#else
#define LUFE_IF_WIDE(...)
#define LUFE_FIXED_BITS 23
#endif

#if LUFE_ANY_CURVED
#define LUFE_IF_CURVED(...) __VA_ARGS__
#else
#define LUFE_IF_CURVED(...)
#endif

/* The assembly reads the fields in this order. */
typedef struct {
    uint8_t half_step;
    LUFE_IF_CURVED(uint8_t bend;) /* the length at which `fixed` reaches the knee or the ceiling */
    uint16_t offset_low;
    uint8_t offset_high[1 + LUFE_ANY_WIDE];
    uint16_t span, gain;
    int16_t limit; /* the size of a saturated input */
    int16_t fill;
} lufe_conversion_t;

/* Zero, or a compiler error. */
#ifdef LUFE_UPDATABLE
#define LUFE_REQUIRE(condition) 0 /* it is built for any conversion */
#else
#define LUFE_REQUIRE(condition) (0 * sizeof(char[(condition) ? 1 : -1]))
#endif

#define LUFE_CONVERSION(exponent, curved, fill, offset, span, gain) \
    {(uint8_t)LUFE_HALF_STEP(exponent) + LUFE_REQUIRE((curved) <= LUFE_ANY_CURVED) + \
         LUFE_REQUIRE(LUFE_ANY_WIDE || ((offset) < 0 ? -(offset) : (offset)) < 0x7fffffL - (span)), \
     LUFE_IF_CURVED(1 + ((curved) ? LUFE_KNEE_BITS : LUFE_FIXED_BITS), ) (uint16_t)(offset), \
     {(uint8_t)((uint32_t)(offset) >> 16), LUFE_IF_WIDE((uint8_t)((uint32_t)(offset) >> 24))}, \
     span, gain, (int16_t)(((uint32_t)(span) * (gain) + 0x8000u) >> 16), fill}

/* u = 2^(n % 8) */
#define LUFE_AVR_POWER(n) \
    "   ldi  %[u], 1                     \n" \
    "   sbrc " n ", 1 \n ldi  %[u], 4    \n" \
    "   sbrc " n ", 0 \n lsl  %[u]       \n" \
    "   sbrc " n ", 2 \n swap %[u]       \n"

/* u:D = round(w * gain / 2^16), given u = 0. C is the byte below them. */
#define LUFE_AVR_TIMES_GAIN \
    LUFE_AVR_READ " %A[x], Z+ \n " LUFE_AVR_READ " %B[x], Z+ \n" \
    "   mul  %A[w], %B[x] \n movw %C[x], r0                                   \n" \
    "   mul  %A[w], %A[x] \n add %C[x], r1 \n adc %D[x], %[u]                 \n" \
    "   mul  %B[w], %A[x] \n add %C[x], r0 \n adc %D[x], r1 \n rol %[u]       \n" \
    "   mul  %B[w], %B[x] \n lsl %C[x]     \n adc %D[x], r0 \n adc %[u], r1   \n"

/* From the size of `fixed` to the input in u:D. The size is (e):D:C:B, with a half in A's top bit,
 * and its sign is T. Z comes in at the offset and leaves at the limit, and r1 is left dirty.
 * Label 8 saturates to T's sign, with Z at the gain, and label 9 is the end. */
#define LUFE_AVR_CENTRE_AND_SCALE \
    /* (v):u:w = offset - fixed, and the half rounds by way of carry. */ \
    LUFE_AVR_READ " %A[w], Z+ \n " LUFE_AVR_READ " %B[w], Z+ \n " LUFE_AVR_READ " %[u], Z+ \n" \
    LUFE_IF_WIDE(LUFE_AVR_READ " %[v], Z+ \n") \
    "   lsl  %A[x]                                                            \n" \
    "   brts 71f                                                              \n" \
    "   sbc  %A[w], %B[x] \n sbc %B[w], %C[x] \n sbc %[u], %D[x]              \n" \
    LUFE_IF_WIDE("sbc %[v], %[e] \n") \
    "   brlt 72f                                                              \n" \
    "   rjmp 75f                                                              \n" \
    "71:adc  %A[w], %B[x] \n adc %B[w], %C[x] \n adc %[u], %D[x]              \n" \
    LUFE_IF_WIDE("adc %[v], %[e] \n") \
    "   brge 75f                                                              \n" \
    /* Above the offset. In range, adding the span carries. */ \
    "72:lpm  %A[x], Z+ \n " LUFE_AVR_READ " %B[x], Z+ \n" \
    "   add  %A[x], %A[w] \n adc %B[x], %B[w] \n adc %[u], %[zero]            \n" \
    LUFE_IF_WIDE("adc %[v], %[zero] \n") \
    "   brcc 73f                                                              \n" \
    "   neg  %B[w] \n neg %A[w] \n sbc %B[w], %[zero]                         \n" \
    LUFE_AVR_TIMES_GAIN \
    "   rjmp 9f                                                               \n" \
    "73:clt                                                                   \n" \
    "   rjmp 8f                                                               \n" \
    "74:set                                                                   \n" \
    "8: ori  %[flags], %[full]                                                \n" \
    "   adiw r30, 2 \n " LUFE_AVR_READ " %D[x], Z+ \n " LUFE_AVR_READ " %[u], Z \n sbiw r30, 1 \n" \
    "   brts 76f                                                              \n" \
    "   rjmp 9f                                                               \n" \
    /* At or below the offset. */ \
    "75:lpm  %A[x], Z+ \n " LUFE_AVR_READ " %B[x], Z+ \n" \
    "   cp   %A[x], %A[w] \n cpc %B[x], %B[w] \n cpc %[zero], %[u]            \n" \
    LUFE_IF_WIDE("cpc %[zero], %[v] \n") \
    "   brlo 74b                                                              \n" \
    LUFE_AVR_TIMES_GAIN \
    "76:neg  %[u] \n neg %D[x] \n sbc %[u], %[zero]                           \n" \
    "9:                                                                       \n"

/* From a length in D and a mantissa in C:B, both past the knee, to the size of `fixed`. That is
 * (doublings + 1.fraction) * 2^13. */
#define LUFE_AVR_CURVE \
    "   subi %D[x], %[knee]                                                   \n" \
    "   lsl  %C[x] \n lsr %D[x] \n ror %C[x]                                  \n" \
    "   lsr  %D[x] \n ror %C[x] \n ror %B[x]                                  \n" \
    "   lsr  %D[x] \n ror %C[x] \n ror %B[x] \n ror %A[x]                     \n" \
    "   rjmp 5f                                                               \n"

/* The body of both functions below. `find_size` starts at label 1 and ends at label 5, or at label
 * 6 with an input of its own. The registers are named because avr-gcc otherwise runs out of them,
 * and Y is saved by hand because it may be the frame pointer. */
#define LUFE_AVR_CONVERT_EACH(find_size, ...) \
    uint8_t more_rounds = (uint8_t)((count - 1) >> 8); /* of 256 values each */ \
    register uint8_t zero __asm__("r15") = 0; \
    register uint8_t left __asm__("r17") = (uint8_t)count; \
    register uint32_t x __asm__("r18"); \
    register void *w __asm__("r22") = inputs; \
    register uint8_t flags __asm__("r24") = 0, u __asm__("r25"); \
    LUFE_IF_WIDE(register uint8_t e __asm__("r13"), v __asm__("r14");) \
    do { \
        __asm__ volatile( \
            "   push r28 \n push r29 \n movw r28, %A[w]                       \n" \
            "   rjmp 1f                                                       \n" \
            find_size \
            "5:" LUFE_AVR_CENTRE_AND_SCALE \
            "   adiw r30, 4                                                   \n" \
            "6: st   Y+, %D[x]                                                \n" \
            ".if %[bits] == 16 \n st Y+, %[u] \n .endif                       \n" \
            "   dec  %[left]                                                  \n" \
            "   breq 61f                                                      \n" \
            "   rjmp 1b                                                       \n" \
            "61:clr  r1 \n movw %A[w], r28 \n pop r29 \n pop r28              \n" \
            : [x] "=&r"(x), [u] "=&r"(u), [w] "+r"(w), [flags] "+r"(flags), [left] "+r"(left), \
              LUFE_IF_WIDE([e] "=&r"(e), [v] "=&r"(v), ) "+x"(values), "+z"(conversion), \
              __VA_ARGS__ \
            : [zero] "r"(zero), [bits] "n"(bits), [to_gain] "n"(5 + LUFE_ANY_WIDE), \
              [any_curved] "n"(LUFE_ANY_CURVED), [knee] "n"(LUFE_KNEE_BITS), \
              [fixed_bits] "n"(LUFE_FIXED_BITS), [full] "n"(LUFE_FLAG_SATURATED), \
              [nan] "n"(LUFE_FLAG_MISSING), [inf] "n"(LUFE_FLAG_INFINITE) \
            : "memory"); \
    } while (more_rounds-- != 0); \
    return flags

LUFE_INLINE uint8_t lufe_from_floats(const lufe_conversion_t *conversion, const float *values,
                                     void *inputs, size_t count, uint8_t bits)
{
    register uint8_t low_bits __asm__("r16") = 0x7f;
    LUFE_AVR_CONVERT_EACH(
        "21:or   %A[x], %B[x] \n subi %C[x], 0x80 \n or %A[x], %C[x]      \n"
        "   breq 22f                                                      \n"
        "   ori  %[flags], %[nan]                                         \n"
        "   adiw r30, %[to_gain] + 4                                      \n"
        LUFE_AVR_READ " %D[x], Z+ \n " LUFE_AVR_READ " %[u], Z+ \n" /* fill */
        "   rjmp 6f                                                       \n"
        "22:ori  %[flags], %[inf]                                         \n"
        "23:adiw r30, %[to_gain]                                          \n"
        "   rjmp 8f                                                       \n"
        /* The length is negative, or at or past the bend. */
        "2: add  %A[w], %D[x]                                             \n"
        "   brcs 24f                                                      \n"
        "   cpi  %A[w], 0xff                                              \n"
        "   breq 21b                                                      \n"
        LUFE_IF_CURVED("sbrc %B[w], 4 \n") /* which only the ceiling's length has */
        "   rjmp 23b                                                      \n"
        LUFE_IF_CURVED(LUFE_AVR_CURVE)
        "24:clr  %A[x] \n clr %B[x]                                       \n"
        "   rjmp 32f                                                      \n"
        /* The loop. The sign goes to T, the mantissa to C:B:A, and the length to D. */
        "1: ld   %A[x], X+ \n ld %B[x], X+ \n ld %C[x], X+ \n ld %D[x], X+ \n"
        "   bst  %D[x], 7                                                 \n"
        "   cp   %[low_bits], %C[x] \n rol %D[x] \n ori %C[x], 0x80       \n"
        LUFE_AVR_READ " %A[w], Z+ \n sub %D[x], %A[w] \n"
        LUFE_IF_WIDE("clr %[e] \n")
        ".if %[any_curved] \n " LUFE_AVR_READ " %B[w], Z+ \n cp %D[x], %B[w] \n"
        ".else \n cpi %D[x], %[fixed_bits] + 1 \n .endif                  \n"
        "   brsh 2b                                                       \n"
        LUFE_AVR_POWER("%D[x]")
        "   sbrc %D[x], 4 \n rjmp 4f                                      \n"
        "   sbrs %D[x], 3 \n rjmp 31f                                     \n"
        /* Lengths 8 to 15. */
        "   mul  %B[x], %[u] \n movw %A[x], r0                            \n"
        "   mul  %C[x], %[u] \n or %B[x], r0 \n mov %C[x], r1             \n"
        "   clr  %D[x]                                                    \n"
        "   rjmp 5f                                                       \n"
        /* Lengths 0 to 7. */
        "31:mul  %C[x], %[u] \n movw %A[x], r0                            \n"
        "32:clr  %C[x] \n clr %D[x]                                       \n"
        "   rjmp 5f                                                       \n"
        /* Lengths 16 to 23, and a byte further up from 24. */
        "4:" LUFE_IF_WIDE("mov %[v], %D[x] \n")
        "   mul  %B[x], %[u] \n movw %A[w], r0                            \n"
        "   mul  %A[x], %[u] \n movw %A[x], r0                            \n"
        "   mul  %C[x], %[u] \n movw %C[x], r0                            \n"
        "   or   %B[x], %A[w] \n or %C[x], %B[w]                          \n"
        LUFE_IF_WIDE("sbrs %[v], 3 \n rjmp 5f \n mov %[e], %D[x] \n mov %D[x], %C[x] \n"
                     "mov %C[x], %B[x] \n mov %B[x], %A[x] \n clr %A[x] \n"),
        [low_bits] "+r"(low_bits));
}

LUFE_INLINE uint8_t lufe_from_ints(const lufe_conversion_t *conversion, const int32_t *values,
                                   void *inputs, size_t count, uint8_t bits)
{
    register uint8_t top __asm__("r16");
    LUFE_AVR_CONVERT_EACH(
        /* Shift a curved input's highest bit to the top, which gives its length. */
        LUFE_IF_CURVED(
        "21:subi %A[w], -32                                                   \n"
        "   ldi  %B[w], 3                                                     \n"
        "22:tst  %[top]                                                       \n"
        "   brne 24f                                                          \n"
        "   mov  %[top], %D[x] \n mov %D[x], %C[x] \n mov %C[x], %B[x]        \n"
        "   clr  %B[x] \n subi %A[w], 8 \n subi %B[w], 1                      \n"
        "   brcc 22b                                                          \n"
        "   rjmp 5f                                                           \n" /* zero */
        "23:dec  %A[w] \n lsl %B[x] \n rol %C[x] \n rol %D[x] \n rol %[top]   \n"
        "24:brpl 23b                                                          \n"
        "   cpi  %A[w], -96                                                   \n"
        "   brsh 25f                                                          \n" /* negative */
        "   cpi  %A[w], %[knee] + 1                                           \n"
        "   brsh 26f                                                          \n"
        "25:subi %A[w], 32                                                    \n"
        "   rjmp 2f                                                           \n"
        "26:mov  %B[x], %D[x] \n mov %C[x], %[top] \n mov %D[x], %A[w]        \n"
        LUFE_AVR_CURVE)
        /* Whole bytes down. */
        "31:mov  %A[x], %B[x] \n mov %B[x], %C[x] \n mov %C[x], %D[x]         \n"
        "   mov  %D[x], %[top] \n clr %[top] \n subi %A[w], -8                \n"
        "   brmi 31b                                                          \n"
        "   rjmp 4f                                                           \n"
        /* Whole bytes up. */
        "32:brlt 31b                                                          \n"
        "   cpse %[top], %[zero] \n rjmp 33f                                  \n"
        "   mov  %[top], %D[x] \n mov %D[x], %C[x] \n mov %C[x], %B[x]        \n"
        "   clr  %B[x] \n subi %A[w], 8                                       \n"
        "   rjmp 2f                                                           \n"
        "33:adiw r30, %[to_gain]                                              \n"
        "   rjmp 8f                                                           \n"
        /* The loop. The sign goes to T, the size to top:D:C:B, and the exponent to w's low byte. */
        "1: ld   %B[x], X+ \n ld %C[x], X+ \n ld %D[x], X+ \n ld %[top], X+   \n"
        "   bst  %[top], 7                                                    \n"
        "   brtc 11f                                                          \n"
        "   com  %[top] \n com %D[x] \n com %C[x] \n neg %B[x]                \n"
        "   sbci %C[x], -1 \n sbci %D[x], -1 \n sbci %[top], -1               \n"
        "11:clr  %A[x]                                                        \n"
        LUFE_AVR_READ " r0, Z+ \n ldi %A[w], 126 \n sub %A[w], r0 \n"
        LUFE_IF_WIDE("clr %[e] \n")
        LUFE_IF_CURVED(LUFE_AVR_READ " r0, Z+ \n sbrs r0, 4 \n rjmp 21b \n")
        "2: cpi  %A[w], 8                                                     \n"
        "   brsh 32b                                                          \n"
        "4:" LUFE_AVR_POWER("%A[w]")
        "   mul  %[top], %[u] \n mov %[top], r0                               \n"
        "   cpse r1, %[zero] \n rjmp 33b                                      \n"
        "   mul  %D[x], %[u] \n mov %D[x], r0 \n or %[top], r1                \n"
        "   mul  %B[x], %[u] \n movw %A[w], r0                                \n"
        "   mul  %C[x], %[u] \n mov %C[x], r0 \n or %D[x], r1                 \n"
        "   mul  %A[x], %[u] \n movw %A[x], r0                                \n"
        "   or   %B[x], %A[w] \n or %C[x], %B[w]                              \n"
        ".if %[fixed_bits] == 23 \n cpi %D[x], 0x80 \n cpc %[top], %[zero]    \n"
        ".else \n cpi %[top], 0x40 \n .endif                                  \n"
        "   brsh 33b                                                          \n"
        LUFE_IF_WIDE("mov %[e], %[top] \n"),
        [top] "=&r"(top));
}

#endif
