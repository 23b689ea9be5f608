/* The arithmetic is done a byte at a time: it is small on an AVR, and quick enough there to keep
 * up with a pasted line. */
#include "lufe_decimal.h"

#include "lufe_base.h"

#define TOP (LUFE_DECIMAL_BYTES - 1)
#define INFINITY_BITS UINT32_C(0x7F800000)
#define NAN_BITS UINT32_C(0x7FC00000)
#define LARGEST_SCALE 38   /* past this, any mantissa overflows */
#define SMALLEST_SCALE -70 /* below this, any mantissa rounds to zero */

/* Each state is named for what was last read. WORD + i means that words[i] is due. */
enum { NOTHING, SIGN, BARE_POINT, WHOLE, FRACTION, LETTER_E, E_SIGN, EXPONENT, BAD, WORD };
static const char words[] LUFE_FLASH = "nan\0infinity";
enum { WORD_N = WORD + 1, WORD_NAN = WORD + 3 };
enum { WORD_I = WORD + 5, WORD_INF = WORD + 7, WORD_INFINITY = WORD + 12 };

/* mantissa = mantissa * factor + carry. Returns the byte that overflows. */
static uint8_t multiply(uint8_t *mantissa, uint8_t factor, uint8_t carry)
{
    for (uint8_t i = LUFE_DECIMAL_BYTES; i > 0; i--) {
        uint16_t product = (uint16_t)((uint16_t)*mantissa * factor + carry);
        *mantissa++ = (uint8_t)product;
        carry = (uint8_t)(product >> 8);
    }
    return carry;
}

static void divide_by_five(uint8_t *mantissa)
{
    uint8_t remainder = 0;
    for (uint8_t *byte = mantissa + LUFE_DECIMAL_BYTES; byte != mantissa;) {
        /* 256 = 5 * 51 + 1, and 205 / 1024 is a fifth for numbers this small. */
        uint16_t rest = (uint16_t)(remainder + *--byte);
        uint8_t fifth = (uint8_t)((uint16_t)(rest * 205u) >> 8) >> 2;
        *byte = (uint8_t)(51 * remainder + fifth);
        remainder = (uint8_t)(rest - 5 * fifth);
    }
}

static void shift_byte_in(uint8_t *mantissa, uint8_t top)
{
    for (uint8_t i = 0; i < TOP; i++)
        mantissa[i] = mantissa[i + 1];
    mantissa[TOP] = top;
}

/* Moves the highest byte that is not zero to the top. Returns by how many bits. */
static uint8_t fill_top_byte(uint8_t *mantissa)
{
    uint8_t empty = 0;
    while (empty < TOP && mantissa[TOP - empty] == 0)
        empty++;
    for (uint8_t i = LUFE_DECIMAL_BYTES; empty > 0 && i-- > 0;)
        mantissa[i] = i >= empty ? mantissa[i - empty] : 0;
    return (uint8_t)(8 * empty);
}

/* The top 32 bits once the mantissa is rounded to a double's 53. Bit 0 is set if more follow. */
static uint32_t leading_bits(const uint8_t *mantissa)
{
    uint32_t bits = 0;
    for (uint8_t i = TOP; i > TOP - 4; i--)
        bits = bits << 8 | mantissa[i];
    /* A double ends three bits short of the end of `low`, so 4 there is half of its last place. */
    uint8_t high = mantissa[5], middle = mantissa[4], low = mantissa[3];
    if ((high & middle & (low | 3)) == 0xFF && bits != UINT32_MAX)
        return bits + 1;
    low |= (mantissa[2] | mantissa[1] | mantissa[0]) != 0;
    return bits | ((high | middle) != 0 || low > 4);
}

/* The float nearest to bits * 2^(exponent - 158), ties to even. The top bit is set. */
static uint32_t pack(uint32_t bits, int16_t exponent)
{
    if (exponent >= 255)
        return INFINITY_BITS;
    for (; exponent < 1; exponent++)
        bits = bits >> 1 | (bits & 1);
    uint8_t rest = (uint8_t)bits;
    bits >>= 8;
    if (rest > 0x80 || (rest == 0x80 && (bits & 1)))
        bits++;
    return bits + ((uint32_t)(exponent - 1) << 23); /* the leading bit adds the last 1 */
}

/* The bits of the float nearest to mantissa * 10^scale. */
static uint32_t magnitude(uint8_t *mantissa, int16_t scale)
{
    int16_t twos = (int16_t)(scale - fill_top_byte(mantissa)); /* each ten is a two and a five */
    if (mantissa[TOP] == 0 || scale < SMALLEST_SCALE)
        return 0;
    if (scale > LARGEST_SCALE)
        return INFINITY_BITS;
    for (; scale > 0; scale--) {
        uint8_t carry = multiply(mantissa, 5, 0);
        if (carry != 0) {
            shift_byte_in(mantissa, carry);
            twos += 8;
        }
    }
    for (; scale < 0; scale++) {
        divide_by_five(mantissa);
        twos -= fill_top_byte(mantissa);
    }
    uint8_t factor = 1;
    for (uint8_t top = mantissa[TOP]; top < 0x80; top *= 2, twos--)
        factor *= 2;
    multiply(mantissa, factor, 0);
    return pack(leading_bits(mantissa), (int16_t)(twos + 127 + 8 * LUFE_DECIMAL_BYTES - 1));
}

static uint8_t after_digit(lufe_decimal_t *number, uint8_t digit)
{
    if (number->state >= LETTER_E) {
        if (number->exponent < 1000)
            number->exponent = (int16_t)(number->exponent * 10 + digit);
        return EXPONENT;
    }
    bool is_fraction = number->state == BARE_POINT || number->state == FRACTION;
    if (number->mantissa[TOP] == 0)
        multiply(number->mantissa, 10, digit);
    else
        number->scale++; /* there is no room for the digit, and it is too small to matter */
    number->scale -= is_fraction;
    return is_fraction ? FRACTION : WHOLE;
}

static uint8_t next_state(lufe_decimal_t *number, uint8_t character)
{
    uint8_t state = number->state, letter = character | 0x20;
    bool is_sign = character == '+' || character == '-';

    if (state >= WORD)
        return letter == lufe_flash_u8(&words[state - WORD]) ? state + 1 : BAD;
    if (state != BAD && character >= '0' && character <= '9')
        return after_digit(number, character - '0');
    if (state == NOTHING && is_sign) {
        number->negative = character == '-';
        return SIGN;
    }
    if (state == LETTER_E && is_sign) {
        number->negative_exponent = character == '-';
        return E_SIGN;
    }
    if (state <= SIGN)
        return character == '.' ? BARE_POINT
               : letter == 'n'  ? WORD_N
               : letter == 'i'  ? WORD_I
                                : BAD;
    if (state == WHOLE && character == '.')
        return FRACTION;
    return (state == WHOLE || state == FRACTION) && letter == 'e' ? LETTER_E : BAD;
}

void lufe_decimal_clear(lufe_decimal_t *number)
{
    for (uint8_t i = 0; i < sizeof *number; i++)
        ((uint8_t *)number)[i] = 0;
}

void lufe_decimal_add(lufe_decimal_t *number, uint8_t character)
{
    if (number->length < UINT8_MAX)
        number->length++;
    number->state = number->length < UINT8_MAX ? next_state(number, character) : BAD;
}

bool lufe_decimal_finish(lufe_decimal_t *number, float *value)
{
    union {
        uint32_t bits;
        float value;
    } result = {NAN_BITS};
    uint8_t state = number->state;
    bool is_number = true;

    if (state == WHOLE || state == FRACTION || state == EXPONENT) {
        int16_t exponent = number->negative_exponent ? -number->exponent : number->exponent;
        result.bits = magnitude(number->mantissa, number->scale + exponent);
    } else if (state == WORD_INF || state == WORD_INFINITY) {
        result.bits = INFINITY_BITS;
    } else {
        is_number = state == NOTHING || state == WORD_NAN;
    }
    if (number->negative)
        result.bits |= UINT32_C(0x80000000);
    *value = result.value;
    lufe_decimal_clear(number);
    return is_number;
}
