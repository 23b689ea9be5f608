/* Readings from a file on the analogue pins, as time passes. */
#ifndef PINS_H
#define PINS_H

#include <simavr/sim_avr.h>

/* The file holds, as text, the microseconds that each row lasts, the number of pins, the number of
 * rows, and then each row's counts, 0 to 1023. The last row stays. */
void pins_attach(avr_t *avr, const char *path);

/* The file starts again with the program's next conversion. */
void pins_rewind(void);

#endif
