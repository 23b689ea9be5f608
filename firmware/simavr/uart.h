/* The ATmega's first USART, timed and buffered as the data sheet describes it.
 *
 * simavr's own holds 64 received bytes, which hides overruns, and takes 11 bit times for a byte. */
#ifndef UART_H
#define UART_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <simavr/sim_avr.h>

/* Take over the chip's USART0. Bytes come from and go to `fd`, which must not block. */
void uart_attach(avr_t *avr, int fd);

/* Exchange bytes with the host, whose port is set to `host_baud`. With `strict`, nothing is
 * received unless that is close to the chip's own rate. */
void uart_exchange(uint32_t host_baud, bool strict);

/* True when no byte is on its way, in either direction. */
bool uart_quiet(void);

/* Bytes lost because the program did not read the receiver in time. */
uint64_t uart_overruns(void);

#endif
