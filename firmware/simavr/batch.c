/* Runs an AVR program on the files "rows" and "replies", counting its cycles and its stack.
 *
 *     batch MCU PROGRAM.bin
 *
 * The chip is given all the flash and RAM that it can address. A program that is too big then runs
 * unharmed, and the host can say by how much it is too big. */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <simavr/sim_avr.h>

#include "batch.h"
#include "step.h"

enum { GPIOR0 = 0x3e, GPIOR1 = 0x4a, GPIOR2 = 0x4b, LAST_RAM = 0xfeff, LAST_FLASH = 0x3ffff };
enum { OUT_MASK = 0xfe0f, OUT_SPL = 0xbe0d, OUT_SPH = 0xbe0e };

static FILE *rows, *replies;
static uint32_t figure, deepest;
static avr_cycle_count_t started;
static unsigned stack_at_start; /* zero while the clock is stopped */

static unsigned stack_pointer(const avr_t *avr)
{
    return avr->data[R_SPL] | avr->data[R_SPH] << 8;
}

static void obey(avr_t *avr, avr_io_addr_t address, uint8_t command, void *unused)
{
    if (command == BATCH_EXIT) exit(fclose(replies) != 0);
    if (command == BATCH_START) started = avr->cycle;
    stack_at_start = command == BATCH_START ? stack_pointer(avr) : 0;
    figure = command == BATCH_STACK ? deepest : (uint32_t)(avr->cycle - started);
}

static uint8_t read_row(avr_t *avr, avr_io_addr_t address, void *unused)
{
    const int byte = getc(rows);
    if (byte == EOF) errx(1, "error: the program read past its last row");
    return (uint8_t)byte;
}

static void write_reply(avr_t *avr, avr_io_addr_t address, uint8_t byte, void *unused)
{
    putc(byte, replies);
}

static uint8_t read_figure(avr_t *avr, avr_io_addr_t address, void *unused)
{
    const uint8_t byte = figure >> 24;
    figure <<= 8;
    return byte;
}

int main(int argc, char **argv)
{
    if (argc != 3) errx(2, "usage: batch MCU PROGRAM.bin");
    FILE *program = fopen(argv[2], "rb");
    rows = fopen("rows", "rb");
    replies = fopen("replies", "wb");
    if (!program || !rows || !replies) err(1, "error: cannot open a file");

    avr_t *avr = avr_make_mcu_by_name(argv[1]);
    if (!avr) errx(1, "error: cannot simulate %s", argv[1]);
    avr->ramend = LAST_RAM;
    avr->flashend = LAST_FLASH;
    avr_init(avr);
    if (!fread(avr->flash, 1, LAST_FLASH + 1, program)) errx(1, "error: %s is empty", argv[2]);
    avr_register_io_write(avr, GPIOR0, obey, NULL);
    avr_register_io_read(avr, GPIOR1, read_row, NULL);
    avr_register_io_write(avr, GPIOR1, write_reply, NULL);
    avr_register_io_read(avr, GPIOR2, read_figure, NULL);

    /* A function moves the stack pointer's high byte first. Until the low one follows, it is junk. */
    bool half_moved = false;
    do {
        const unsigned opcode = opcode_at(avr, avr->pc) & OUT_MASK;
        half_moved = opcode == OUT_SPH || (half_moved && opcode != OUT_SPL);
        step(avr);
        if (!half_moved && stack_pointer(avr) + deepest < stack_at_start)
            deepest = stack_at_start - stack_pointer(avr);
    } while (avr->state == cpu_Running && avr->pc != 0);
    errx(1, "error: the program crashed");
}
