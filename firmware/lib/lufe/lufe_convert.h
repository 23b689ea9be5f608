/* From sensor units to inputs. Floats are taken apart with integer operations, which is exact on
 * every chip and several times faster than software floating point.
 * Needs LUFE_ANY_CURVED, which is 0 if no conversion is curved.
 */
#ifndef LUFE_CONVERT_H
#define LUFE_CONVERT_H

#include "lufe_base.h"

LUFE_INLINE bool lufe_is_curved(const lufe_conversion_t *conversion)
{
    return LUFE_ANY_CURVED && lufe_flash_u8(&conversion->curved);
}

/* The second line of the conversion. `size` is that of `fixed`, at most LUFE_CEILING. */
LUFE_INLINE int16_t lufe_centre_and_scale(const lufe_conversion_t *conversion, uint32_t size,
                                          bool negative, uint8_t *flags)
{
    const int32_t fixed = negative ? -(int32_t)size : (int32_t)size;
    const int32_t away = fixed - (int32_t)lufe_flash_u32(&conversion->offset);
    uint16_t clipped = lufe_flash_u16(&conversion->span);
    if (lufe_size(away) > clipped) {
        *flags |= LUFE_FLAG_SATURATED;
    } else {
        clipped = (uint16_t)lufe_size(away);
    }
    const uint32_t product = (uint32_t)clipped * lufe_flash_u16(&conversion->gain);
    const int16_t input = (int16_t)((product + 0x8000u) >> 16);
    return away < 0 ? (int16_t)-input : input;
}

#ifdef LUFE_TUNED_AVR
#include "lufe_convert_avr.h"
#else
LUFE_INLINE int16_t lufe_convert_float(const lufe_conversion_t *conversion, float value,
                                       uint8_t *flags)
{
    const union {
        float value;
        uint32_t bits;
    } view = {value};
    const uint8_t exponent = (uint8_t)(view.bits >> 23);
    const uint32_t fraction = view.bits & UINT32_C(0x7fffff);
    const uint32_t mantissa = (fraction << 8) | UINT32_C(0x80000000);
    /* The bits that `fixed` has before its point. A narrower type costs RISC-V a register. */
    const int length = exponent - lufe_flash_u8(&conversion->half_step);
    uint32_t size = LUFE_CEILING;

    if (exponent == 0xff) {
        if (fraction != 0) {
            *flags |= LUFE_FLAG_MISSING;
            return (int16_t)lufe_flash_u16(&conversion->fill);
        }
        *flags |= LUFE_FLAG_INFINITE;
    } else if (length < 0) {
        size = 0;
    } else if (length > LUFE_KNEE_BITS && lufe_is_curved(conversion)) {
        size = ((uint32_t)(length - LUFE_KNEE_BITS - 1) << LUFE_KNEE_BITS) +
               lufe_shift_round(mantissa, 31 - LUFE_KNEE_BITS);
    } else if (length <= 30) {
        size = lufe_shift_round(mantissa, (uint8_t)(32 - length));
    }
    return lufe_centre_and_scale(conversion, size, view.bits >> 31, flags);
}
#endif

/* The same for a whole number, such as an ADC count. */
static inline int16_t lufe_convert_int(const lufe_conversion_t *conversion, int32_t reading,
                                       uint8_t *flags)
{
    int16_t exponent = (int16_t)(126 - lufe_flash_u8(&conversion->half_step));
    uint32_t size = lufe_size(reading);
    uint32_t doublings = 0;

    if (size != 0 && lufe_is_curved(conversion)) {
        int16_t past_knee = (int16_t)(exponent - LUFE_KNEE_BITS);
        for (uint32_t rest = size >> 1; rest != 0; rest >>= 1) {
            past_knee++;
        }
        if (past_knee > 0) {
            doublings = (uint32_t)past_knee;
            exponent = (int16_t)(exponent - past_knee);
        }
    }
    if (exponent < 0) {
        size = exponent < -32 ? 0 : lufe_shift_round(size, (uint8_t)-exponent);
    }
    for (; exponent >= 8 && size != 0 && size < LUFE_CEILING >> 8; exponent -= 8) {
        size <<= 8; /* an AVR moves a byte as quickly as a bit */
    }
    for (; exponent > 0 && size != 0 && size < LUFE_CEILING; exponent--) {
        size <<= 1;
    }
    size = size < LUFE_CEILING ? size + (doublings << LUFE_KNEE_BITS) : LUFE_CEILING;
    return lufe_centre_and_scale(conversion, size, reading < 0, flags);
}

#endif
