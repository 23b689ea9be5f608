/* Running an AVR one instruction at a time, with an eye on its stack. */
#ifndef STEP_H
#define STEP_H

#include <stdbool.h>

#include <simavr/sim_avr.h>

static inline unsigned opcode_at(const avr_t *avr, avr_flashaddr_t address)
{
    return address < avr->flashend ? avr->flash[address] | avr->flash[address + 1] << 8 : 0;
}

static inline bool may_skip(unsigned opcode)
{
    return (opcode & 0xfc00) == 0x1000     /* CPSE */
           || (opcode & 0xfd00) == 0x9900  /* SBIC, SBIS */
           || (opcode & 0xfc08) == 0xfc00; /* SBRC, SBRS */
}

static inline unsigned stack_pointer(const avr_t *avr)
{
    return avr->data[R_SPL] | avr->data[R_SPH] << 8;
}

/* Runs one instruction, and lowers `lowest_stack` to the stack pointer. */
static inline void step(avr_t *avr, unsigned *lowest_stack)
{
    enum { OUT_MASK = 0xfe0f, OUT_SPL = 0xbe0d, OUT_SPH = 0xbe0e };
    static bool half_moved;
    const unsigned opcode = opcode_at(avr, avr->pc);
    const avr_flashaddr_t next = avr->pc + 2;

    /* simavr 1.6 takes ADIW and SBIW for two-word instructions when their constant ends in 0xc to
     * 0xf, and skips too far over them. avr-gcc emits just that for a signed division by 16. */
    if (may_skip(opcode) && (opcode_at(avr, next) & 0xfe0c) == 0x960c) {
        avr->flash[next] ^= 0x08; /* another constant, only for as long as it is looked at */
        avr_run(avr);
        avr->flash[next] ^= 0x08;
    } else {
        avr_run(avr);
    }

    /* A function moves the pointer's high byte first. Until the low one follows, it is junk. */
    half_moved = (opcode & OUT_MASK) == OUT_SPH || (half_moved && (opcode & OUT_MASK) != OUT_SPL);
    if (!half_moved && stack_pointer(avr) < *lowest_stack) *lowest_stack = stack_pointer(avr);
}

#endif
