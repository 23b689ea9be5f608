/* The feed on the analogue pins. It starts with the program's first conversion. */
#include "feed.h"

#include <simavr/avr_adc.h>

enum { MILLIVOLTS = 5000, FULL_SCALE = 1023 };

static unsigned n_pins;

static void convert(avr_irq_t *irq, uint32_t mux, void *avr)
{
    feed_start();
    const int32_t *counts = feed_row(feed_now());
    for (unsigned pin = 0; pin < n_pins; pin++) { /* rounded up, since simavr rounds down */
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + pin),
                      (counts[pin] * MILLIVOLTS + FULL_SCALE - 1) / FULL_SCALE);
    }
}

void pins_attach(avr_t *avr, unsigned count)
{
    n_pins = count;
    avr->vcc = avr->avcc = avr->aref = MILLIVOLTS;
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), convert,
                            avr);
}
