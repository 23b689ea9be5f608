/* From sensor units to inputs:
 *
 *     fixed = round(x * 2^exponent), companded first if `curved`
 *     input = round(clip(fixed - offset, -span, span) * gain / 2^16), or `fill` for NaN
 *
 * Floats are taken apart with integer operations, which is exact on every chip and several times
 * faster than software floating point.
 *
 * Needs LUFE_ANY_CURVED, which is 0 if no conversion is curved, and LUFE_ANY_WIDE, which is 0 if
 * every offset's size plus its span is below 2^23 - 1.
 *
 * Each path lays out lufe_conversion_t as its chip reads it fastest, so a table's row is written as
 * LUFE_CONVERSION(exponent, curved, fill, offset, span, gain). Each also defines
 *
 *     flags = lufe_from_floats(conversions, values, inputs, count, bits)
 *     flags = lufe_from_ints(conversions, values, inputs, count, bits)
 *
 * which convert `count` values, at least one. `bits` is a constant: 8 or 16, the inputs' width.
 */
#ifndef LUFE_CONVERT_H
#define LUFE_CONVERT_H

#include "lufe_base.h"

#define LUFE_KNEE_BITS 13 /* from 2^13 upwards, a curved `fixed` gains 2^13 with each doubling */

/* The exponent field of the least float at which `fixed` rounds to 1. It is 6 to 223. */
#define LUFE_HALF_STEP(exponent) (126 - (exponent))

#ifdef LUFE_TUNED_AVR
#include "lufe_convert_avr.h"
#else
#include "lufe_convert_plain.h"
#endif

/* One value at a time. A run of values is quicker through the functions above. */
LUFE_INLINE int16_t lufe_convert_float(const lufe_conversion_t *conversion, float value,
                                       uint8_t *flags)
{
    int16_t input;
    *flags |= lufe_from_floats(conversion, &value, &input, 1, 16);
    return input;
}

LUFE_INLINE int16_t lufe_convert_int(const lufe_conversion_t *conversion, int32_t value,
                                     uint8_t *flags)
{
    int16_t input;
    *flags |= lufe_from_ints(conversion, &value, &input, 1, 16);
    return input;
}

#endif
