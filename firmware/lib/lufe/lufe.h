/* The lufe-edge runtime: what an application sees of it. MIT licence.
 *
 * The other lufe_*.h files are private. Each model's .c file includes those that it needs after
 * its tables, so the runtime is compiled for that model's sizes.
 */
#ifndef LUFE_H
#define LUFE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The layout of the generated tables. Generated files refuse a runtime with another number. */
#define LUFE_FORMAT 2

/* The values of a model's _TASK macro. */
#define LUFE_TASK_CLASSIFY 1
#define LUFE_TASK_ANOMALY 2
#define LUFE_TASK_REGRESS 3

#define LUFE_FLAG_SATURATED 1u /* an input lay outside its range and was taken at the nearest end */
#define LUFE_FLAG_MISSING 2u   /* an input was NaN and was replaced by its fill value */
#define LUFE_FLAG_INFINITE 4u  /* an input was infinite; it is SATURATED too */
#define LUFE_FLAG_UNSURE 8u    /* the confidence is below the model's threshold */
#define LUFE_FLAG_UNKNOWN 16u  /* the guard finds the inputs unlike any that training saw */

typedef struct {
    uint8_t label;      /* an index into the model's classes */
    uint8_t confidence; /* percent, 0 to 100; 0 from a model with no calibration */
    uint8_t flags;      /* LUFE_FLAG_* */
} lufe_result_t;

typedef struct {
    uint32_t distance; /* from normal; above the model's _THRESHOLD it is an anomaly */
    uint16_t furthest; /* the feature that is furthest from normal, as an index */
    uint8_t label;     /* 0 for normal, 1 for an anomaly */
    uint8_t flags;     /* LUFE_FLAG_* */
} lufe_anomaly_t;

/* From a model with no interval, both of its ends are the value. */
typedef struct {
    float value, low, high;                  /* in the target's units; a 90% interval */
    int32_t scaled, scaled_low, scaled_high; /* the same, times ten to the model's _DECIMALS */
    uint8_t flags;                           /* LUFE_FLAG_* */
} lufe_estimate_t;

/* What became of an update, or of saved learning. After a refusal the model is as it was. */
typedef enum {
    LUFE_TAKEN,
    LUFE_DAMAGED,   /* changed or cut off */
    LUFE_MISMATCHED /* meant for another model, or of another version */
} lufe_status_t;

/* One byte of a storage that the application chooses, such as EEPROM. */
typedef uint8_t (*lufe_read_t)(size_t address);
typedef void (*lufe_write_t)(size_t address, uint8_t byte);

#endif
