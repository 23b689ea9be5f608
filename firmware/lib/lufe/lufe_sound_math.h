/* The products in a sound's transform, in plain C and tuned. A complex number is two int16_t, the
 * real part first. None is longer than 2^14.5 and a few steps, so no sum here can overflow.
 *
 *     lufe_turn_at(table)         reads a complex number of length 1, in Q15, from flash
 *     lufe_butterfly(a, b, turn)  makes a and b into half of a + b * turn, and of a - b * turn
 *     lufe_power(z)               the square of z's length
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

/* mulsu leaves its product's sign in carry. `first` and `next` are add and adc, or sub and sbc;
 * `sign` is the opposite of `next`. */
#define LUFE_AVR_MIDDLE(high, low, first, next, sign) \
    "mulsu %B[" #high "], %A[" #low "] \n" sign " %D[sum], %[zero] \n" \
    first " %B[sum], r0 \n" next " %C[sum], r1 \n" next " %D[sum], %[zero] \n"
#define LUFE_AVR_TIMES(x, y) \
    "muls %B[" #x "], %B[" #y "] \n movw %C[sum], r0 \n" \
    "mul %A[" #x "], %A[" #y "] \n movw %A[sum], r0 \n" \
    LUFE_AVR_MIDDLE(x, y, "add", "adc", "sbc") LUFE_AVR_MIDDLE(y, x, "add", "adc", "sbc")
#define LUFE_AVR_AND_TIMES(x, y, first, next, sign) \
    "mul %A[" #x "], %A[" #y "] \n" first " %A[sum], r0 \n" next " %B[sum], r1 \n" \
    next " %C[sum], %[zero] \n" next " %D[sum], %[zero] \n" \
    "muls %B[" #x "], %B[" #y "] \n" first " %C[sum], r0 \n" next " %D[sum], r1 \n" \
    LUFE_AVR_MIDDLE(x, y, first, next, sign) LUFE_AVR_MIDDLE(y, x, first, next, sign)
#define LUFE_AVR_PLUS(x, y) LUFE_AVR_AND_TIMES(x, y, "add", "adc", "sbc")
#define LUFE_AVR_MINUS(x, y) LUFE_AVR_AND_TIMES(x, y, "sub", "sbc", "adc")
#define LUFE_AVR_HIGH_HALF(to) \
    "lsl %B[sum] \n adc %C[sum], %[zero] \n adc %D[sum], %[zero] \n movw %[" #to "], %C[sum] \n"

LUFE_INLINE lufe_turn_t lufe_turned(const int16_t *z, lufe_turn_t turn)
{
    lufe_turn_t turned;
    uint32_t sum;
    __asm__(LUFE_AVR_TIMES(x, c) LUFE_AVR_MINUS(y, s) LUFE_AVR_HIGH_HALF(real)
            LUFE_AVR_TIMES(x, s) LUFE_AVR_PLUS(y, c) LUFE_AVR_HIGH_HALF(imaginary) "clr r1"
            : [sum] "=&r"(sum), [real] "=&r"(turned.real), [imaginary] "=r"(turned.imaginary)
            : [x] "a"(z[0]), [y] "a"(z[1]), [c] "a"(turn.real), [s] "a"(turn.imaginary),
              [zero] "r"((uint8_t)0));
    return turned;
}

LUFE_INLINE uint32_t lufe_power(const int16_t *z)
{
    uint32_t sum;
    __asm__(LUFE_AVR_TIMES(x, x) LUFE_AVR_PLUS(y, y) "clr r1"
            : [sum] "=&r"(sum)
            : [x] "a"(z[0]), [y] "a"(z[1]), [zero] "r"((uint8_t)0));
    return sum;
}

#else

LUFE_INLINE lufe_turn_t lufe_turned(const int16_t *z, lufe_turn_t turn)
{
    const int32_t x = z[0], y = z[1];
    const lufe_turn_t turned = {(int16_t)((x * turn.real - y * turn.imaginary + 0x8000) >> 16),
                                (int16_t)((x * turn.imaginary + y * turn.real + 0x8000) >> 16)};
    return turned;
}

LUFE_INLINE uint32_t lufe_power(const int16_t *z)
{
    return (uint32_t)((int32_t)z[0] * z[0] + (int32_t)z[1] * z[1]);
}

#endif

LUFE_INLINE void lufe_butterfly(int16_t *a, int16_t *b, lufe_turn_t turn)
{
    const lufe_turn_t turned = lufe_turned(b, turn);
    const int16_t real = a[0] >> 1, imaginary = a[1] >> 1;
    a[0] = (int16_t)(real + turned.real);
    a[1] = (int16_t)(imaginary + turned.imaginary);
    b[0] = (int16_t)(real - turned.real);
    b[1] = (int16_t)(imaginary - turned.imaginary);
}

#endif

LUFE_INLINE int16_t lufe_tapered(int16_t x, int16_t weight)
{
#ifdef LUFE_TUNED_AVR
    uint32_t sum;
    __asm__(LUFE_AVR_TIMES(x, w) LUFE_AVR_HIGH_HALF(x) "clr r1"
            : [sum] "=&r"(sum), [x] "+a"(x)
            : [w] "a"(weight), [zero] "r"((uint8_t)0));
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
