/* The conversion in plain C, which suits any chip that shifts 32 bits at once.
 * With LUFE_TUNED_ARM, the table's layout and the loop over floats come from lufe_convert_arm.h.
 */
#ifndef LUFE_CONVERT_PLAIN_H
#define LUFE_CONVERT_PLAIN_H

#include "lufe_base.h"

#define LUFE_CEILING (UINT32_C(1) << 30) /* a size of `fixed` beyond any offset plus any span */

#if defined(LUFE_TUNED_ARM) && !defined(__ARM_BIG_ENDIAN)
#include "lufe_convert_arm.h"
#else
typedef struct {
    uint8_t shift; /* less a float's exponent field, the bits that its mantissa moves right */
    uint8_t curved;
    int16_t fill;
    int32_t minus_offset;
    uint16_t gain, span;
} lufe_conversion_t;

#define LUFE_CONVERSION(exponent, curved, fill, offset, span, gain) \
    {(uint8_t)(LUFE_HALF_STEP(exponent) + 32), curved, fill, -(offset), gain, span}
#endif

LUFE_INLINE bool lufe_is_curved(const lufe_conversion_t *conversion)
{
    return LUFE_ANY_CURVED && lufe_table_u8(&conversion->curved);
}

LUFE_INLINE int16_t lufe_centre_and_scale(const lufe_conversion_t *conversion, uint32_t size,
                                          bool negative, uint8_t *flags)
{
    const int32_t fixed = negative ? -(int32_t)size : (int32_t)size;
    const int32_t away = fixed + (int32_t)lufe_table_u32(&conversion->minus_offset);
    uint32_t clipped = lufe_size(away);
    if (clipped > lufe_table_u16(&conversion->span)) {
        clipped = lufe_table_u16(&conversion->span);
        *flags |= LUFE_FLAG_SATURATED;
    }
    const int32_t input = (int32_t)((clipped * lufe_table_u16(&conversion->gain) + 0x8000u) >> 16);
    return (int16_t)(away < 0 ? -input : input);
}

LUFE_INLINE void lufe_put_input(void *inputs, size_t index, uint8_t bits, int16_t input)
{
    if (bits == 8) {
        ((int8_t *)inputs)[index] = (int8_t)input;
    } else {
        ((int16_t *)inputs)[index] = input;
    }
}

/* The number of bits up to the highest one that is set. `value` is not zero. */
LUFE_INLINE int lufe_bit_length(uint32_t value)
{
#ifdef LUFE_TUNED_ARM
    return 32 - __builtin_clz(value);
#else
    int length = 1;
    for (; value > 0xf; value >>= 4) {
        length += 4;
    }
    return length + (value > 1) + (value > 3) + (value > 7);
#endif
}

/* The size of `fixed`, from that of a whole number. */
LUFE_INLINE uint32_t lufe_fix_int(const lufe_conversion_t *conversion, uint32_t size)
{
    int exponent = LUFE_HALF_STEP(0) + 32 - lufe_table_u8(&conversion->shift);
    uint32_t doublings = 0;

    if (lufe_is_curved(conversion) && size != 0) {
        const int at_knee = LUFE_KNEE_BITS + 1 - lufe_bit_length(size);
        if (exponent > at_knee) {
            doublings = (uint32_t)(exponent - at_knee);
            exponent = at_knee;
        }
    }
    if (exponent < 0) {
        size = exponent < -32 ? 0 : lufe_shift_round(size, (uint8_t)-exponent);
    } else {
        const int bits = exponent < 30 ? exponent : 30;
        size = size < LUFE_CEILING >> bits ? size << bits : LUFE_CEILING;
    }
    return size + (doublings << LUFE_KNEE_BITS);
}

LUFE_INLINE uint8_t lufe_from_ints(const lufe_conversion_t *conversion, const int32_t *values,
                                   void *inputs, size_t count, uint8_t bits)
{
    uint8_t flags = 0;
    for (size_t i = 0; i < count; i++, conversion++) {
        const uint32_t size = lufe_fix_int(conversion, lufe_size(values[i]));
        const int16_t input = lufe_centre_and_scale(conversion, size, values[i] < 0, &flags);
        lufe_put_input(inputs, i, bits, input);
    }
    return flags;
}

#ifndef LUFE_CONVERT_ARM_H
LUFE_INLINE int16_t lufe_from_float_bits(const lufe_conversion_t *conversion, uint32_t bits,
                                         uint8_t *flags)
{
    const int exponent = (uint8_t)(bits >> 23);
    const uint32_t mantissa = (bits << 8) | UINT32_C(0x80000000);
    const int shift = lufe_table_u8(&conversion->shift) - exponent;
    uint32_t size = LUFE_CEILING;

    if (exponent == 0xff) {
        if (mantissa << 1 != 0) {
            *flags |= LUFE_FLAG_MISSING;
            return (int16_t)lufe_table_u16(&conversion->fill);
        }
        *flags |= LUFE_FLAG_INFINITE;
    } else if (shift > 32) {
        size = 0;
    } else if (lufe_is_curved(conversion) && shift < 31 - LUFE_KNEE_BITS) {
        size = ((uint32_t)(31 - LUFE_KNEE_BITS - shift) << LUFE_KNEE_BITS) +
               lufe_shift_round(mantissa, 31 - LUFE_KNEE_BITS);
    } else if (shift > 1) {
        size = lufe_shift_round(mantissa, (uint8_t)shift);
    }
    return lufe_centre_and_scale(conversion, size, bits >> 31, flags);
}

LUFE_INLINE uint8_t lufe_from_floats(const lufe_conversion_t *conversion, const float *values,
                                     void *inputs, size_t count, uint8_t bits)
{
    uint8_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        const union {
            float value;
            uint32_t bits;
        } view = {values[i]};
        lufe_put_input(inputs, i, bits, lufe_from_float_bits(conversion++, view.bits, &flags));
    }
    return flags;
}
#endif

#endif
