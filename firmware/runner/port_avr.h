/* An AVR under ../simavr/batch.c, which watches the three general-purpose I/O registers. */
#include <avr/io.h>

#include "../simavr/batch.h"

PORT_INLINE void port_command(uint8_t command)
{
    __asm__ volatile("out %0, %1" : : "I"(_SFR_IO_ADDR(GPIOR0)), "r"(command) : "memory");
}

PORT_INLINE uint32_t port_figure(void)
{
    uint32_t figure = 0;
    for (uint8_t i = 0; i < 4; i++) figure = figure << 8 | GPIOR2;
    return figure;
}

PORT_INLINE void port_open(void) {}
PORT_INLINE void port_close(void) { port_command(BATCH_EXIT); }

PORT_INLINE void port_read(void *bytes, size_t size)
{
    for (uint8_t *byte = bytes; size--;) *byte++ = GPIOR1;
}

PORT_INLINE void port_write(const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size--;) GPIOR1 = *byte++;
}

PORT_INLINE void port_start_clock(void) { port_command(BATCH_START); }

PORT_INLINE uint32_t port_read_clock(void)
{
    port_command(BATCH_STOP);
    return port_figure();
}

PORT_INLINE uint32_t port_stack_depth(void)
{
    port_command(BATCH_STACK);
    return port_figure();
}
