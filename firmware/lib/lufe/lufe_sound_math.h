/* The products in a sound's transform, in plain C and tuned. A complex number is two int16_t, the
 * real part first. None is longer than 2^14.5 and a few steps, so no sum here can overflow.
 *
 *     lufe_turn_at(table)         reads a complex number of length 1, in Q15, from flash
 *     lufe_butterfly(a, b, turn)  makes a and b into half of a + b * turn, and of a - b * turn
 *     lufe_power(z)               the square of z's length
 *     lufe_split(power, n, sums)  adds 16 - n times the power to one sum, and n times to the next
 *     lufe_tapered(x, weight)     x * weight / 2^16
 *     lufe_times_byte(x, byte)    their whole product
 *
 * Products are rounded with halves up, and half of `a` is rounded down.
 */
#ifndef LUFE_SOUND_MATH_H
#define LUFE_SOUND_MATH_H

#include "lufe_base.h"

/* C leaves this to the compiler. */
typedef char lufe_shifts_keep_the_sign[(-3 >> 1) == -2 ? 1 : -1];

#ifdef LUFE_TUNED_ARM /* A register holds both parts, and one instruction works on both. */

typedef uint32_t lufe_turn_t;

typedef struct __attribute__((packed, may_alias)) {
    uint32_t parts;
} lufe_complex_t;

LUFE_INLINE lufe_turn_t lufe_turn_at(const int16_t *table)
{
    return ((const lufe_complex_t *)table)->parts;
}

LUFE_INLINE void lufe_butterfly(int16_t *a, int16_t *b, lufe_turn_t turn)
{
    uint32_t x = ((lufe_complex_t *)a)->parts, y = ((lufe_complex_t *)b)->parts, turned;
    __asm__("smlsd %[turned], %[y], %[turn], %[half] \n"
            "smladx %[y], %[y], %[turn], %[half] \n"
            "pkhtb %[turned], %[y], %[turned], asr #16 \n"
            "shadd16 %[x], %[x], %[zero] \n"
            "ssub16 %[y], %[x], %[turned] \n"
            "sadd16 %[x], %[x], %[turned]"
            : [x] "+&r"(x), [y] "+&r"(y), [turned] "=&r"(turned)
            : [turn] "r"(turn), [half] "r"(0x8000), [zero] "r"(0)
            : "cc");
    ((lufe_complex_t *)a)->parts = x;
    ((lufe_complex_t *)b)->parts = y;
}

LUFE_INLINE uint32_t lufe_power(const int16_t *z)
{
    uint32_t power;
    __asm__("smuad %0, %1, %1" : "=r"(power) : "r"(((const lufe_complex_t *)z)->parts));
    return power;
}

#else

typedef struct {
    int16_t real, imaginary;
} lufe_turn_t;

LUFE_INLINE lufe_turn_t lufe_turn_at(const int16_t *table)
{
    const lufe_turn_t turn = {(int16_t)lufe_flash_u16(table), (int16_t)lufe_flash_u16(table + 1)};
    return turn;
}

#ifdef LUFE_TUNED_AVR /* avr-gcc would call a library routine for each product. */

/* The factors are in pairs of registers from r16 to r23, named by number: mulsu takes no others, and
 * avr-gcc cannot always find all eight. It leaves its product's sign in carry. `first` and `next`
 * are add and adc, or sub and sbc, and `sign` is the opposite of `next`. */
#define LUFE_AVR_MIDDLE(high, low, first, next, sign) \
    "mulsu " #high "+1, " #low " \n" sign " %D[sum], %[zero] \n" \
    first " %B[sum], r0 \n" next " %C[sum], r1 \n" next " %D[sum], %[zero] \n"
#define LUFE_AVR_TIMES(x, y) \
    "muls " #x "+1, " #y "+1 \n movw %C[sum], r0 \n mul " #x ", " #y " \n movw %A[sum], r0 \n" \
    LUFE_AVR_MIDDLE(x, y, "add", "adc", "sbc") LUFE_AVR_MIDDLE(y, x, "add", "adc", "sbc")
#define LUFE_AVR_AND_TIMES(x, y, first, next, sign) \
    "mul " #x ", " #y " \n" first " %A[sum], r0 \n" next " %B[sum], r1 \n" \
    next " %C[sum], %[zero] \n" next " %D[sum], %[zero] \n" \
    "muls " #x "+1, " #y "+1 \n" first " %C[sum], r0 \n" next " %D[sum], r1 \n" \
    LUFE_AVR_MIDDLE(x, y, first, next, sign) LUFE_AVR_MIDDLE(y, x, first, next, sign)
#define LUFE_AVR_PLUS(x, y) LUFE_AVR_AND_TIMES(x, y, "add", "adc", "sbc")
#define LUFE_AVR_MINUS(x, y) LUFE_AVR_AND_TIMES(x, y, "sub", "sbc", "adc")
#define LUFE_AVR_ROUND "lsl %B[sum] \n adc %C[sum], %[zero] \n adc %D[sum], %[zero] \n"
#define LUFE_AVR_LOAD_Z "ld r16, Z \n ldd r17, Z+1 \n ldd r18, Z+2 \n ldd r19, Z+3 \n"

/* 139 cycles. */
LUFE_INLINE void lufe_butterfly(int16_t *a, int16_t *b, lufe_turn_t turn)
{
    uint32_t sum;
    uint16_t real;
    __asm__ volatile(
        "movw r30, %[b] \n" LUFE_AVR_LOAD_Z "movw r20, %[cosine] \n movw r22, %[sine] \n"
        LUFE_AVR_TIMES(16, 20) LUFE_AVR_MINUS(18, 22) LUFE_AVR_ROUND "movw %[real], %C[sum] \n"
        LUFE_AVR_TIMES(16, 22) LUFE_AVR_PLUS(18, 20) LUFE_AVR_ROUND
        "movw r30, %[a] \n" LUFE_AVR_LOAD_Z "asr r17 \n ror r16 \n asr r19 \n ror r18 \n"
        "movw r20, r16 \n movw r22, r18 \n"
        "add r16, %A[real] \n adc r17, %B[real] \n add r18, %C[sum] \n adc r19, %D[sum] \n"
        "sub r20, %A[real] \n sbc r21, %B[real] \n sub r22, %C[sum] \n sbc r23, %D[sum] \n"
        "st Z, r16 \n std Z+1, r17 \n std Z+2, r18 \n std Z+3, r19 \n movw r30, %[b] \n"
        "st Z, r20 \n std Z+1, r21 \n std Z+2, r22 \n std Z+3, r23 \n clr r1"
        : [sum] "=&r"(sum), [real] "=&r"(real)
        : [a] "r"(a), [b] "r"(b), [cosine] "r"(turn.real), [sine] "r"(turn.imaginary),
          [zero] "r"((uint8_t)0)
        : "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r30", "r31", "memory");
}

LUFE_INLINE uint32_t lufe_power(const int16_t *z)
{
    uint32_t sum;
    __asm__(LUFE_AVR_LOAD_Z LUFE_AVR_TIMES(16, 16) LUFE_AVR_PLUS(18, 18) "clr r1"
            : [sum] "=&r"(sum)
            : "z"(z), [zero] "r"((uint8_t)0)
            : "r16", "r17", "r18", "r19", "memory");
    return sum;
}

#else

LUFE_INLINE void lufe_butterfly(int16_t *a, int16_t *b, lufe_turn_t turn)
{
    const int32_t x = b[0], y = b[1];
    const int16_t real = (int16_t)((x * turn.real - y * turn.imaginary + 0x8000) >> 16);
    const int16_t imaginary = (int16_t)((x * turn.imaginary + y * turn.real + 0x8000) >> 16);
    const int16_t half_real = a[0] >> 1, half_imaginary = a[1] >> 1;
    a[0] = (int16_t)(half_real + real);
    a[1] = (int16_t)(half_imaginary + imaginary);
    b[0] = (int16_t)(half_real - real);
    b[1] = (int16_t)(half_imaginary - imaginary);
}

LUFE_INLINE uint32_t lufe_power(const int16_t *z)
{
    return (uint32_t)((int32_t)z[0] * z[0] + (int32_t)z[1] * z[1]);
}

#endif
#endif

#ifdef LUFE_TUNED_AVR
/* Adds the power times [n] to the sum at Z, and moves Z past it. */
#define LUFE_AVR_ADD_SHARE \
    "mul %A[power], %[n] \n movw %A[sum], r0 \n mul %C[power], %[n] \n movw %C[sum], r0 \n" \
    "mul %D[power], %[n] \n add %D[sum], r0 \n mul %B[power], %[n] \n add %B[sum], r0 \n" \
    "adc %C[sum], r1 \n clr r1 \n adc %D[sum], r1 \n" \
    "ld r0, Z \n add r0, %A[sum] \n st Z+, r0 \n ld r0, Z \n adc r0, %B[sum] \n st Z+, r0 \n" \
    "ld r0, Z \n adc r0, %C[sum] \n st Z+, r0 \n ld r0, Z \n adc r0, %D[sum] \n st Z+, r0 \n"
#endif

LUFE_INLINE void lufe_split(uint32_t power, uint8_t n, uint32_t *sums)
{
#ifdef LUFE_TUNED_AVR
    uint32_t sum;
    __asm__ volatile("subi %[n], 16 \n neg %[n] \n" LUFE_AVR_ADD_SHARE
                     "subi %[n], 16 \n neg %[n] \n" LUFE_AVR_ADD_SHARE
                     : [sum] "=&r"(sum), [n] "+&d"(n), "+&z"(sums)
                     : [power] "r"(power)
                     : "memory");
#else
    sums[0] += power * (uint8_t)(16 - n);
    sums[1] += power * n;
#endif
}

LUFE_INLINE int16_t lufe_tapered(int16_t x, int16_t weight)
{
#ifdef LUFE_TUNED_AVR
    uint32_t sum;
    __asm__("movw r20, %[x] \n movw r22, %[weight] \n"
            LUFE_AVR_TIMES(20, 22) LUFE_AVR_ROUND "movw %[x], %C[sum] \n clr r1"
            : [sum] "=&r"(sum), [x] "+r"(x)
            : [weight] "r"(weight), [zero] "r"((uint8_t)0)
            : "r20", "r21", "r22", "r23");
    return x;
#else
    return (int16_t)(((int32_t)x * weight + 0x8000) >> 16);
#endif
}

LUFE_INLINE int32_t lufe_times_byte(int16_t x, int8_t byte)
{
#ifdef LUFE_TUNED_AVR
    int32_t product;
    __asm__("mulsu %[byte], %A[x] \n movw %A[p], r0 \n sbc %C[p], %C[p] \n"
            "muls %[byte], %B[x] \n add %B[p], r0 \n adc %C[p], r1 \n"
            "mov %D[p], %C[p] \n lsl %D[p] \n sbc %D[p], %D[p] \n clr r1"
            : [p] "=&r"(product)
            : [x] "a"(x), [byte] "a"(byte));
    return product;
#else
    return (int32_t)x * byte;
#endif
}

#endif
