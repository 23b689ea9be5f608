/* Files on the host, through the port's semihost(operation, argument). */
enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_READ = 0x06, SYS_EXIT = 0x18 };
enum { MODE_READ_BINARY = 1, MODE_WRITE_BINARY = 5 };
enum { EXIT_ERROR = 0x20023, EXIT_NORMAL = 0x20026 };

static uintptr_t port_rows, port_replies;

static uintptr_t semihost_with(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c)
{
    const uintptr_t arguments[] = {a, b, c};
    return semihost(operation, (uintptr_t)arguments);
}

PORT_INLINE void open_files(void)
{
    port_rows = semihost_with(SYS_OPEN, (uintptr_t)"rows", MODE_READ_BINARY, 4);
    port_replies = semihost_with(SYS_OPEN, (uintptr_t)"replies", MODE_WRITE_BINARY, 7);
}

PORT_INLINE void port_close(void) { semihost(SYS_EXIT, EXIT_NORMAL); }

PORT_INLINE void port_read(void *bytes, size_t size)
{
    semihost_with(SYS_READ, port_rows, (uintptr_t)bytes, size);
}

PORT_INLINE void port_write(const void *bytes, size_t size)
{
    semihost_with(SYS_WRITE, port_replies, (uintptr_t)bytes, size);
}

__attribute__((aligned(4))) static void on_fault(void) { semihost(SYS_EXIT, EXIT_ERROR); }
