/* The lufe-edge runtime: what an application sees of it. MIT licence.
 *
 * The other lufe_*.h files are private. Each model's .c file includes them after its tables, so
 * the runtime is compiled for that model's sizes and what it does not use costs nothing.
 */
#ifndef LUFE_H
#define LUFE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The layout of the generated tables. Generated files refuse a runtime with another number. */
#define LUFE_FORMAT 1

#define LUFE_FLAG_SATURATED 1u /* an input lay outside its range and was taken at the nearest end */
#define LUFE_FLAG_MISSING 2u   /* an input was NaN and was replaced by its fill value */
#define LUFE_FLAG_INFINITE 4u  /* an input was infinite; it is SATURATED too */
#define LUFE_FLAG_UNSURE 8u    /* the confidence is below the model's threshold */

typedef struct {
    uint8_t label;      /* an index into the model's classes */
    uint8_t confidence; /* percent, 0 to 100; 0 from a model with no calibration */
    uint8_t flags;      /* LUFE_FLAG_* */
} lufe_result_t;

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

#endif
