/* This computer. Nothing is measured. */
#include <stdio.h>
#include <stdlib.h>

static FILE *port_rows, *port_replies;

PORT_INLINE void port_open(void)
{
    port_rows = fopen("rows", "rb");
    port_replies = fopen("replies", "wb");
    if (!port_rows || !port_replies) exit(1);
}

PORT_INLINE void port_close(void)
{
    fclose(port_rows);
    if (fclose(port_replies)) exit(1);
}

PORT_INLINE void port_read(void *bytes, size_t size)
{
    if (fread(bytes, size, 1, port_rows) != 1) exit(1);
}

PORT_INLINE void port_write(const void *bytes, size_t size)
{
    fwrite(bytes, size, 1, port_replies);
}

PORT_INLINE void port_start_clock(void) {}
PORT_INLINE uint32_t port_read_clock(void) { return 0; }
PORT_INLINE uint32_t port_stack_depth(void) { return 0; }
