#include "pins.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <simavr/avr_adc.h>

enum { MILLIVOLTS = 5000, FULL_SCALE = 1023 };

static unsigned long period, n_pins, n_rows;
static unsigned short *counts;
static bool started;
static avr_cycle_count_t start;

/* A row changes halfway between two readings, so a sketch at the same rate meets each row once. */
static void convert(avr_irq_t *irq, uint32_t mux, void *chip)
{
    avr_t *const avr = chip;
    if (!started) start = avr->cycle;
    started = true;
    const uint64_t micros = (avr->cycle - start) * 1000000 / avr->frequency;
    uint64_t row = (micros + period / 2) / period;
    if (row >= n_rows) row = n_rows - 1;
    for (unsigned pin = 0; pin < n_pins; pin++) {
        const uint32_t count = counts[row * n_pins + pin];
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + pin),
                      (count * MILLIVOLTS + FULL_SCALE - 1) / FULL_SCALE); /* simavr rounds down */
    }
}

void pins_attach(avr_t *avr, const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file) err(1, "%s", path);
    if (fscanf(file, "%lu %lu %lu", &period, &n_pins, &n_rows) != 3) errx(1, "%s is damaged", path);
    if (!(counts = calloc(n_rows * n_pins, sizeof *counts))) err(1, "%s", path);
    for (unsigned long i = 0; i < n_rows * n_pins; i++) {
        if (fscanf(file, "%hu", &counts[i]) != 1) errx(1, "%s is damaged", path);
    }
    fclose(file);
    avr->vcc = avr->avcc = avr->aref = MILLIVOLTS;
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), convert,
                            avr);
}

void pins_rewind(void)
{
    started = false;
}
