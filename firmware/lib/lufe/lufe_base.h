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

/* Without optimisation, avr-gcc cannot find the registers that the tuned paths ask for. */
#if !defined(LUFE_PORTABLE) && defined(__GNUC__) && defined(__OPTIMIZE__)
#if defined(__AVR_HAVE_MUL__) && defined(__AVR_HAVE_LPMX__)
#define LUFE_TUNED_AVR
#elif defined(__ARM_FEATURE_SIMD32) && defined(__ARM_FEATURE_UNALIGNED)
#define LUFE_TUNED_ARM
#endif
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
