/* Runs an AVR program on the files "rows" and "replies", counting its cycles and its stack.
 *
 *     batch MCU PROGRAM.bin
 *
 * The chip is given all the flash and RAM that it can address. A program that is too big then runs
 * unharmed, and the host can say by how much it is too big. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <simavr/sim_avr.h>

#include "batch.h"
#include "step.h"

enum { GPIOR0 = 0x3e, GPIOR1 = 0x4a, GPIOR2 = 0x4b, LAST_RAM = 0xfeff, LAST_FLASH = 0x3ffff };

static FILE *rows, *replies;
static uint32_t figure, deepest;
static avr_cycle_count_t started;
static unsigned stack_at_start, lowest_stack;

static void obey(avr_t *avr, avr_io_addr_t address, uint8_t command, void *unused)
{
    switch (command) {
    case BATCH_START:
        started = avr->cycle;
        stack_at_start = lowest_stack = stack_pointer(avr);
        break;
    case BATCH_STOP:
        figure = (uint32_t)(avr->cycle - started);
        if (stack_at_start - lowest_stack > deepest) deepest = stack_at_start - lowest_stack;
        break;
    case BATCH_STACK:
        figure = deepest;
        break;
    default:
        exit(fclose(replies) != 0);
    }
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

    do step(avr, &lowest_stack);
    while (avr->state == cpu_Running && avr->pc != 0);
    errx(1, "error: the program crashed");
}
