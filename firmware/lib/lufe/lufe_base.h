/* What a model's tables are written in terms of, and the choice of tuned paths.
 * Define LUFE_PORTABLE to use plain C on every chip. The answers are the same bit for bit.
 */
#ifndef LUFE_BASE_H
#define LUFE_BASE_H

#include "lufe.h"

/* Tables stay in flash on AVR, which reads it with instructions of its own. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define LUFE_FLASH PROGMEM
#define lufe_flash_u8(address) pgm_read_byte(address)
#define lufe_flash_u16(address) pgm_read_word(address)
#define lufe_flash_u32(address) pgm_read_dword(address)
#else
#define LUFE_FLASH
#define lufe_flash_u8(address) (*(const uint8_t *)(address))
#define lufe_flash_u16(address) (*(const uint16_t *)(address))
#define lufe_flash_u32(address) (*(const uint32_t *)(address))
#endif

/* These read a table that training decides. An updatable model keeps those in RAM. */
#ifdef LUFE_UPDATABLE
#define lufe_table_u8(address) (*(const uint8_t *)(address))
#define lufe_table_u16(address) (*(const uint16_t *)(address))
#define lufe_table_u32(address) (*(const uint32_t *)(address))
#define LUFE_AVR_READ "ld"
#else
#define lufe_table_u8 lufe_flash_u8
#define lufe_table_u16 lufe_flash_u16
#define lufe_table_u32 lufe_flash_u32
#define LUFE_AVR_READ "lpm"
#endif

/* Without optimisation, avr-gcc cannot find the registers that the tuned paths ask for. */
#if !defined(LUFE_PORTABLE) && defined(__GNUC__) && defined(__OPTIMIZE__)
#if defined(__AVR_HAVE_MUL__) && defined(__AVR_HAVE_LPMX__)
#define LUFE_TUNED_AVR
#elif defined(__ARM_FEATURE_SIMD32) && defined(__ARM_FEATURE_UNALIGNED)
#define LUFE_TUNED_ARM
#endif
#endif

#ifdef LUFE_TUNED_AVR
/* Unrolled loops in assembly. They need the operands [count], a constant, and [n], a pair of upper
 * registers to count in. Of `count` terms, those left over go first, then `unroll` at a time. */
#define LUFE_AVR_LOOP(terms, unroll) \
    ".if %[count] / " #unroll " \n" \
    "ldi %A[n], lo8(%[count] / " #unroll ") \n" \
    ".if %[count] / " #unroll " > 256 \n ldi %B[n], hi8(%[count] / " #unroll " + 255) \n .endif \n" \
    "1: \n" terms "dec %A[n] \n brne 1b \n" \
    ".if %[count] / " #unroll " > 256 \n dec %B[n] \n brne 1b \n .endif \n" \
    ".endif \n"
#define LUFE_AVR_IF_COUNT_HAS(bit, terms) ".if %[count] & " #bit " \n" terms ".endif \n"
#define LUFE_AVR_BY_2(term) LUFE_AVR_IF_COUNT_HAS(1, term) LUFE_AVR_LOOP(term term, 2)
#define LUFE_AVR_BY_4(term) \
    LUFE_AVR_IF_COUNT_HAS(1, term) LUFE_AVR_IF_COUNT_HAS(2, term term) \
    LUFE_AVR_LOOP(term term term term, 4)
#endif

/* Inlining is not left to the compiler, so that a model's size and time follow from its shape. */
#ifdef __GNUC__
#define LUFE_INLINE static inline __attribute__((always_inline))
#define LUFE_CALLED static __attribute__((noinline))
#else
#define LUFE_INLINE static inline
#define LUFE_CALLED static
#endif

/* value / 2^bits, to the nearest whole number and halves up. `bits` is 1 to 32, and value is
 * below 2^32 - 1. Signed numbers are rounded by their size, so halves go away from zero. */
LUFE_INLINE uint32_t lufe_shift_round(uint32_t value, uint8_t bits)
{
    return ((value >> (bits - 1)) + 1) >> 1;
}

LUFE_INLINE uint32_t lufe_size(int32_t value)
{
    return value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
}

#endif
