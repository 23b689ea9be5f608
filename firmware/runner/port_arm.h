/* A Cortex-M on QEMU's microbit or mps2 boards, which have a 32-bit timer, or under rp2040.js. */
PORT_INLINE uintptr_t semihost(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

#include "semihosting.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define PORT_STACK_POINTER() \
    __extension__({ uintptr_t sp; __asm__ volatile("mov %0, sp" : "=r"(sp)); sp; })

#if defined(PORT_RP2040)
enum { SYS_CLOCK = 0x10 }; /* which rp2040.js answers in cycles */

PORT_INLINE void start_timer(void) {}
PORT_INLINE uint32_t ticks(void) { return semihost(SYS_CLOCK, 0); }
#elif defined(__ARM_ARCH_6M__)
enum { TIMER_START = 0x40008000, TIMER_CAPTURE = 0x40008040,
       TIMER_WIDTH = 0x40008508, TIMER_PRESCALER = 0x40008510, TIMER_CAPTURED = 0x40008540 };

PORT_INLINE void start_timer(void)
{
    REGISTER(TIMER_WIDTH) = 3; /* 32 bits */
    REGISTER(TIMER_PRESCALER) = 0;
    REGISTER(TIMER_START) = 1;
}

PORT_INLINE uint32_t ticks(void)
{
    REGISTER(TIMER_CAPTURE) = 1;
    return REGISTER(TIMER_CAPTURED);
}
#else
#ifdef __ARM_ARCH_8M_MAIN__
#define TIMER 0x50000000 /* the chip starts in its secure state, which has addresses of its own */
#else
#define TIMER 0x40000000
#endif
enum { TIMER_CONTROL = TIMER, TIMER_VALUE = TIMER + 4, TIMER_RELOAD = TIMER + 8 };

PORT_INLINE void start_timer(void)
{
    REGISTER(TIMER_RELOAD) = REGISTER(TIMER_VALUE) = UINT32_MAX;
    REGISTER(TIMER_CONTROL) = 1;
}

PORT_INLINE uint32_t ticks(void) { return ~REGISTER(TIMER_VALUE); }
#endif

static uint32_t port_started;

PORT_INLINE void port_open(void)
{
#ifdef __ARM_FP
    REGISTER(0xe000ed88) |= 0xfu << 20; /* CPACR: allow the floating-point unit */
#endif
    start_timer();
    open_files();
}

/* Not inline, so that they take the same instructions whatever is called between them. */
__attribute__((noipa)) static void port_start_clock(void) { port_started = ticks(); }
__attribute__((noipa)) static uint32_t port_read_clock(void) { return ticks() - port_started; }

/* The emulator loads the initial data straight into RAM, so there is nothing to do before main. */
int main(void);
extern char stack_top[];
__attribute__((section(".start"), used)) static const struct {
    void *stack;
    int (*reset)(void);
    void (*faults[5])(void);
} vectors = {stack_top, main, {on_fault, on_fault, on_fault, on_fault, on_fault}};
