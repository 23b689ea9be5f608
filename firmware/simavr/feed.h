/* A file's rows, given to the chip's sensors as time passes. */
#ifndef FEED_H
#define FEED_H

#include <simavr/sim_avr.h>

enum { FEED_GAP = 99999 }; /* in place of a value, for a sensor that has no power */

/* The file holds, as text, "pins" or "mpu6050", the rows a second, the number of columns, the
 * number of rows, and then each row's counts. */
void feed_attach(avr_t *avr, const char *path);

/* As when the board is switched on. The file starts again at the next feed_start. */
void feed_rewind(void);

/* For a sensor: the row that is now due, and its counts. The last row stays. */
void feed_start(void);
unsigned long feed_now(void);
const int32_t *feed_row(unsigned long row);

/* The columns are counts from 0 to 1023, for A0 onwards. */
void pins_attach(avr_t *avr, unsigned n_pins);

/* The columns are three accelerations at 4,096 counts a g, and three rates of turn at 32.8 counts
 * for a degree a second. */
void mpu6050_attach(avr_t *avr);
void mpu6050_power_on(void);

#endif
