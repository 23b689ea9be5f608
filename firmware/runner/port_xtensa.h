/* An Xtensa core as a Linux process under qemu-xtensa, which counts no instructions. */
enum { SYS_OPEN = 8, SYS_READ = 12, SYS_WRITE = 13, SYS_EXIT = 118 };
enum { OPEN_READ = 0, OPEN_WRITE_NEW = 01101 };

static uintptr_t system_call(uintptr_t number, uintptr_t a, uintptr_t b, uintptr_t c)
{
    register uintptr_t a2 __asm__("a2") = number, a6 __asm__("a6") = a;
    register uintptr_t a3 __asm__("a3") = b, a4 __asm__("a4") = c;
    __asm__ volatile("syscall" : "+r"(a2) : "r"(a6), "r"(a3), "r"(a4) : "memory");
    return a2;
}

#define PORT_STACK_POINTER() \
    __extension__({ uintptr_t sp; __asm__ volatile("mov %0, a1" : "=r"(sp)); sp; })

static uintptr_t port_rows, port_replies;

PORT_INLINE void port_open(void)
{
    port_rows = system_call(SYS_OPEN, (uintptr_t)"rows", OPEN_READ, 0);
    port_replies = system_call(SYS_OPEN, (uintptr_t)"replies", OPEN_WRITE_NEW, 0600);
}

PORT_INLINE void port_close(void) { system_call(SYS_EXIT, 0, 0, 0); }

PORT_INLINE void port_read(void *bytes, size_t size)
{
    system_call(SYS_READ, port_rows, (uintptr_t)bytes, size);
}

PORT_INLINE void port_write(const void *bytes, size_t size)
{
    system_call(SYS_WRITE, port_replies, (uintptr_t)bytes, size);
}

PORT_INLINE void port_start_clock(void) {}
PORT_INLINE uint32_t port_read_clock(void) { return 0; }
