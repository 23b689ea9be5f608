/* One instruction, without a fault of simavr 1.6: it takes ADIW and SBIW for two-word instructions
 * when their constant ends in 0xc to 0xf, and so skips too far over them. avr-gcc emits just that
 * for a signed division by 16. */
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

static inline void step(avr_t *avr)
{
    const avr_flashaddr_t next = avr->pc + 2;
    if ((opcode_at(avr, next) & 0xfe0c) == 0x960c && may_skip(opcode_at(avr, avr->pc))) {
        avr->flash[next] ^= 0x08; /* another constant, only for as long as it is looked at */
        avr_run(avr);
        avr->flash[next] ^= 0x08;
    } else {
        avr_run(avr);
    }
}

#endif
