/* lufe_from_floats for Cortex-M4, M7 and M33. One instruction loads a conversion's four words. */
#ifndef LUFE_CONVERT_ARM_H
#define LUFE_CONVERT_ARM_H

#include "lufe_base.h"

typedef struct {
    uint8_t shift;  /* less a float's exponent field, the bits that its mantissa moves right */
    uint8_t curved; /* the exponent fields from `bend` up to infinity's; 0 if there is no curve */
    int16_t fill;
    uint32_t bend; /* twice the bits of the float at which `fixed` reaches the knee or the ceiling */
    int32_t minus_offset;
    uint16_t gain, span;
} lufe_conversion_t;

#define LUFE_BEND(exponent, curved) \
    (LUFE_HALF_STEP(exponent) + 1 + ((curved) ? LUFE_KNEE_BITS : 30))
#define LUFE_CONVERSION(exponent, curved, fill, offset, span, gain) \
    {(uint8_t)(LUFE_HALF_STEP(exponent) + 32), (uint8_t)((curved) ? 255 - LUFE_BEND(exponent, 1) : 0), \
     fill, (uint32_t)LUFE_BEND(exponent, curved) << 24, -(offset), gain, span}

LUFE_INLINE uint8_t lufe_from_floats(const lufe_conversion_t *conversion, const float *values,
                                     void *inputs, size_t count, uint8_t bits)
{
    uint32_t flags = 0, x;

    /* r3 to r6 hold the four words. r4 then becomes the size, and r3 the sign, as 1 or -1. */
    __asm__ volatile(
        "   b      1f                            \n"
        /* At or past the bend. */
        "2:                                      \n"
#if LUFE_ANY_CURVED
        "   ubfx   r3, r3, #8, #8                \n"
        "   cmp    r4, r3, lsl #24               \n"
        "   bhs    3f                            \n"
        "   lsrs   r4, r4, #24 - %c[knee]        \n" /* a float's bits already are the curve */
        "   adc    r4, r4, #1 << %c[knee]        \n"
        "   b      4f                            \n"
#endif
        "3: lsl    r4, %[x], #1                  \n"
        "   cmp    r4, #0xff000000               \n"
        "   bhi    31f                           \n"
        "   it     eq                            \n"
        "   orreq  %[flags], %[flags], %[inf]    \n"
        "   orr    r3, %[one], %[x], asr #31     \n"
        "   b      5f                            \n"
        "31:ldrsh  r4, [%[c], #-14]              \n" /* fill */
        "   orr    %[flags], %[flags], %[nan]    \n"
        "   b      7f                            \n"
        /* The loop. A shift leaves its last bit out in carry, which rounds. */
        "1: ldm    %[c]!, {r3-r6}                \n"
        "   ldr    %[x], [%[values]], #4         \n"
        "   rsbs   r4, r4, %[x], lsl #1          \n"
        "   bhs    2b                            \n"
        "   sub    r3, r3, %[x], lsr #23         \n" /* a shift reads only the lowest byte */
        "   orr    r4, %[hidden], %[x], lsl #8   \n"
        "   lsrs   r4, r4, r3                    \n"
        "   adc    r4, r4, #0                    \n"
        "4: orr    r3, %[one], %[x], asr #31     \n"
        "   mla    r4, r4, r3, r5                \n" /* away */
        "   orr    r3, %[one], r4, asr #31       \n"
        "   mul    r4, r4, r3                    \n"
        "   cmp    r4, r6, lsr #16               \n"
        "   bls    6f                            \n"
        "5: lsr    r4, r6, #16                   \n"
        "   orr    %[flags], %[flags], %[full]   \n"
        "6: uxth   r6, r6                        \n"
        "   mul    r4, r4, r6                    \n"
        "   add    r4, r4, #0x8000               \n"
        "   smultb r4, r4, r3                    \n"
        "7:                                      \n"
        ".if %c[bits] == 8                       \n"
        "   strb   r4, [%[inputs]], #1           \n"
        ".else                                   \n"
        "   strh   r4, [%[inputs]], #2           \n"
        ".endif                                  \n"
        "   subs   %[count], %[count], #1        \n"
        "   bne    1b                            \n"
        : [c] "+&r"(conversion), [values] "+&r"(values), [inputs] "+&r"(inputs),
          [count] "+&r"(count), [flags] "+&r"(flags), [x] "=&r"(x)
        : [one] "r"(1), [hidden] "r"(UINT32_C(0x80000000)), [bits] "n"(bits),
          [knee] "n"(LUFE_KNEE_BITS), [full] "n"(LUFE_FLAG_SATURATED),
          [nan] "n"(LUFE_FLAG_MISSING), [inf] "n"(LUFE_FLAG_INFINITE)
        : "r3", "r4", "r5", "r6", "cc", "memory");
    return (uint8_t)flags;
}

#endif
