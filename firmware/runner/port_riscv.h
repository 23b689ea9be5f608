/* RV32 on QEMU's virt machine, in machine mode. */

/* The three instructions must be uncompressed, and within one page. */
__attribute__((naked, noipa, aligned(16))) static uintptr_t semihost(uintptr_t operation,
                                                                     uintptr_t argument)
{
    __asm__(".option push\n.option norvc\n"
            "slli zero, zero, 0x1f\nebreak\nsrai zero, zero, 7\n"
            ".option pop\nret");
}

#include "semihosting.h"

#define PORT_STACK_POINTER() \
    __extension__({ uintptr_t sp; __asm__ volatile("mv %0, sp" : "=r"(sp)); sp; })

static uint32_t port_started;

PORT_INLINE uint32_t ticks(void)
{
    uint32_t retired;
    __asm__ volatile("csrr %0, minstret" : "=r"(retired));
    return retired;
}

PORT_INLINE void port_open(void)
{
    __asm__ volatile("csrw mtvec, %0" : : "r"(on_fault));
    open_files();
}

/* Not inline, so that they take the same instructions whatever is called between them. */
__attribute__((noipa)) static void port_start_clock(void) { port_started = ticks(); }
__attribute__((noipa)) static uint32_t port_read_clock(void) { return ticks() - port_started; }

__asm__(".pushsection .start, \"ax\"\nla sp, stack_top\ntail main\n.popsection");
