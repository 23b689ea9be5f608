/* lufe_scaled and lufe_next_distance for AVR. avr-gcc would call a library routine for each
 * product, and keep each sum in four bytes.
 */
#ifndef LUFE_CENTRES_AVR_H
#define LUFE_CENTRES_AVR_H

#include "lufe_base.h"

LUFE_INLINE lufe_place_t lufe_scaled(uint16_t raised, uint16_t scale)
{
    uint16_t top; /* the product's two highest bytes */
#if LUFE_INPUT_BITS == 8
    __asm__("mul %B[s], %A[x] \n movw %A[top], r0 \n mul %A[s], %A[x] \n"
            "add %A[top], r1 \n clr r1 \n adc %B[top], r1"
            : [top] "=&r"(top)
            : [x] "r"((uint8_t)raised), [s] "r"(scale));
#else
    uint8_t below;
    __asm__("mul %B[x], %B[s] \n movw %A[top], r0 \n mul %A[x], %A[s] \n mov %[below], r1 \n"
            "mul %A[x], %B[s] \n"
            "add %[below], r0 \n adc %A[top], r1 \n clr r1 \n adc %B[top], r1 \n"
            "mul %B[x], %A[s] \n"
            "add %[below], r0 \n adc %A[top], r1 \n clr r1 \n adc %B[top], r1"
            : [top] "=&r"(top), [below] "=&r"(below)
            : [x] "r"(raised), [s] "r"(scale));
#endif
    return (lufe_place_t)(top >> (16 - LUFE_PLACE_BITS));
}

/* Each leaves one difference's size in `a`, keeps the widest, and adds it to the sum. */
#if LUFE_PLACE_BITS == 8
/* 13 cycles. 255 differences fit two bytes. */
#define LUFE_AVR_DIFFERENCE \
    "ld %A[a], X+ \n " LUFE_AVR_READ " r0, Z+ \n sub %A[a], r0 \n brcc 2f \n neg %A[a] \n" \
    "2: cp %A[widest], %A[a] \n brsh 3f \n mov %A[widest], %A[a] \n" \
    "3: add %A[sum], %A[a] \n adc %B[sum], r1 \n" \
    ".if %[count] > 255 \n adc %C[sum], r1 \n .endif \n"
#else
/* 24 cycles at most. 255 differences fit three bytes. */
#define LUFE_AVR_DIFFERENCE \
    "ld %A[a], X+ \n " LUFE_AVR_READ " r0, Z+ \n sub %A[a], r0 \n" \
    "ld %B[a], X+ \n " LUFE_AVR_READ " r0, Z+ \n sbc %B[a], r0 \n" \
    "brcc 2f \n neg %B[a] \n neg %A[a] \n sbc %B[a], r1 \n" \
    "2: cp %A[widest], %A[a] \n cpc %B[widest], %B[a] \n brsh 3f \n movw %A[widest], %A[a] \n" \
    "3: add %A[sum], %A[a] \n adc %B[sum], %B[a] \n adc %C[sum], r1 \n" \
    ".if %[count] > 255 \n adc %D[sum], r1 \n .endif \n"
#endif

/* `count` must be a constant. X walks the places in RAM and Z the centre of the table. */
LUFE_INLINE uint32_t lufe_next_distance(const lufe_place_t *place, const lufe_place_t **next,
                                        size_t count)
{
    uint32_t sum = 0;
    lufe_place_t widest = 0, a;
    uint16_t n;
    __asm__(LUFE_AVR_BY_2(LUFE_AVR_DIFFERENCE)
            : [sum] "+&r"(sum), [widest] "+&r"(widest), [a] "=&r"(a), [n] "=&d"(n), "+x"(place),
              "+z"(*next)
            : [count] "n"(count)
            : "memory");
    /* Where the distance fits two bytes, saying so spares the compiler the other two. */
    if (LUFE_PLACE_BITS == 8 && count <= 253) {
        return (uint16_t)((uint16_t)sum + 4u * widest);
    }
    return sum + 4 * (uint32_t)widest;
}

#endif
