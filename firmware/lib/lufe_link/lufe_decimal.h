/* Decimal text to a float, a character at a time, with integer operations alone.
 *
 * It reads [sign] digits [. digits] [e [sign] digits], and nan, inf and infinity in any case.
 * The result is the host's: the number is rounded to a double, and that to a float. */
#ifndef LUFE_DECIMAL_H
#define LUFE_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

#define LUFE_DECIMAL_BYTES 10 /* 73 bits or more, which keeps errors far below a double's */

/* Starts as all zeros. */
typedef struct {
    uint8_t mantissa[LUFE_DECIMAL_BYTES]; /* least significant first */
    int16_t scale;                        /* the power of ten that the mantissa lacks */
    int16_t exponent;                     /* what follows the e, without its sign */
    uint8_t length;                       /* characters so far; 255 of them are too many */
    uint8_t state;
    bool negative;
    bool negative_exponent;
} lufe_decimal_t;

void lufe_decimal_clear(lufe_decimal_t *number);
void lufe_decimal_add(lufe_decimal_t *number, uint8_t character);

/* Stores the value and clears the number. False if the text was no number; no text is NaN. */
bool lufe_decimal_finish(lufe_decimal_t *number, float *value);

#endif
