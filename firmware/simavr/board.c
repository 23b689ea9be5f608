/* An Arduino on a pseudo-terminal, bootloader and all. Linux only.
 *
 *     board MCU HZ paced|fast BOOTLOADER.hex [SKETCH.hex [FEED.txt]]
 *
 * Prints the port's path. Each byte on standard input is answered with a line "cycles, cycles spent
 * waiting for the host, overruns, the sketch's deepest stack"; 'r' presses the reset button first.
 * Ends with its input. */
#define _GNU_SOURCE
#include <asm/termbits.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include <simavr/avr_timer.h>

#include "feed.h"
#include "step.h"
#include "uart.h"

enum {
    SLICES_PER_SECOND = 2000, /* how often the chip and the host exchange bytes */
    MAX_LAG_NS = 5000000,     /* time lost beyond this is not made up for by hurrying */
    MIN_LOOP = 72,            /* cycles; longer than a tick of the timer behind micros() */
    MAX_LOOP = 512,
    MAX_RAM = 0x2200
};

static avr_t *avr;
static int master, slave, openings;
static avr_cycle_count_t waited;
static unsigned lowest_stack;

/* Returns the lowest address loaded. simavr's own reader complains of the bootloaders' files. */
static avr_flashaddr_t load_hex(const char *path)
{
    enum { DATA = 0, SEGMENT = 2, UPPER_ADDRESS = 4 };
    unsigned count, offset, type;
    avr_flashaddr_t base = 0, lowest = avr->flashend;
    FILE *file = fopen(path, "r");
    if (!file) err(1, "%s", path);
    while (fscanf(file, " :%2x%4x%2x", &count, &offset, &type) == 3) {
        uint8_t bytes[256]; /* the data, then the checksum */
        for (unsigned i = 0; i <= count; i++) {
            if (fscanf(file, "%2hhx", &bytes[i]) != 1) errx(1, "%s is damaged", path);
        }
        if (type == SEGMENT) base = (avr_flashaddr_t)(bytes[0] << 8 | bytes[1]) << 4;
        if (type == UPPER_ADDRESS) base = (avr_flashaddr_t)(bytes[0] << 8 | bytes[1]) << 16;
        if (type != DATA) continue;
        avr_loadcode(avr, bytes, count, base + offset);
        if (base + offset < lowest) lowest = base + offset;
    }
    if (!feof(file)) errx(1, "%s is not an Intel HEX file", path);
    fclose(file);
    return lowest;
}

static void press_reset(void)
{
    avr_cycle_count_t now = avr->cycle;
    avr_reset(avr);
    avr->cycle = now;
    avr_regbit_set(avr, avr->reset_flags.extrf);
    feed_rewind();
}

static void open_port(void)
{
    struct termios2 settings;
    master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    if (master < 0 || grantpt(master) || unlockpt(master)) err(1, "no pseudo-terminal");

    /* Holding the far end keeps the port alive between its users. */
    slave = open(ptsname(master), O_RDWR | O_NOCTTY);
    if (slave < 0 || ioctl(slave, TCGETS2, &settings)) err(1, "%s", ptsname(master));
    settings.c_iflag = settings.c_oflag = settings.c_lflag = 0;
    settings.c_cflag = B115200 | CS8 | CREAD | CLOCAL;
    ioctl(slave, TCSETS2, &settings);

    /* A pseudo-terminal has no DTR line, so watch for the opening that would pulse it. */
    openings = inotify_init1(IN_NONBLOCK);
    if (inotify_add_watch(openings, ptsname(master), IN_OPEN) < 0) err(1, "inotify");
}

static bool running(void)
{
    return avr->state == cpu_Running || avr->state == cpu_Sleeping;
}

/* Changes when the program sets a peripheral going, which its memory may not show. */
static avr_cycle_count_t sum_of_deadlines(void)
{
    avr_cycle_count_t sum = 0;
    for (avr_cycle_timer_slot_p due = avr->cycle_timers.timer; due; due = due->next)
        sum += due->when;
    return sum;
}

/* If the program comes round to the very same state, it will go on doing so until the next timer
 * or byte is due. Skipping those turns changes nothing that it can see. */
static bool skip_idle_turns(avr_cycle_count_t limit)
{
    static uint8_t memory[MAX_RAM], status[sizeof avr->sreg];
    const avr_flashaddr_t pc = avr->pc;
    const avr_cycle_count_t start = avr->cycle, deadlines = sum_of_deadlines();
    if (avr->cycle_timers.timer && avr->cycle_timers.timer->when < limit)
        limit = avr->cycle_timers.timer->when;
    memcpy(memory, avr->data, avr->ramend + 1u);
    memcpy(status, avr->sreg, sizeof status);

    do {
        step(avr, &lowest_stack);
        avr_cycle_count_t turn = avr->cycle - start;
        if (avr->pc == pc && turn >= MIN_LOOP && avr->cycle < limit &&
            deadlines == sum_of_deadlines() && !memcmp(status, avr->sreg, sizeof status) &&
            !memcmp(memory, avr->data, avr->ramend + 1u)) {
            avr->cycle += (limit - avr->cycle) / turn * turn;
            return true;
        }
    } while (running() && avr->cycle < limit && avr->cycle - start < MAX_LOOP);
    return false;
}

/* The Arduino core starts timers in a PWM mode that simavr lacks. Such a timer overflows at every
 * tick, to no effect but that the program never looks idle. */
static void stop_unmodelled_timers(void)
{
    for (avr_io_t *module = avr->io_port; module; module = module->next) {
        avr_timer_t *timer = (avr_timer_t *)module;
        if (strcmp(module->kind, "timer") || timer->tov_top) continue;
        if (avr_regbit_get(avr, timer->overflow.enable)) continue;
        for (avr_cycle_timer_slot_p due = avr->cycle_timers.timer; due; due = due->next) {
            if (due->param != timer) continue;
            avr_cycle_timer_cancel(avr, due->timer, timer);
            break;
        }
    }
}

/* Returns whether the program was last seen idle. */
static bool run_slice(void)
{
    const avr_cycle_count_t end = avr->cycle + avr->frequency / SLICES_PER_SECOND;
    avr_cycle_count_t last_idle = 0;
    stop_unmodelled_timers();
    if (avr->pc >= avr->reset_pc) lowest_stack = avr->ramend;
    while (running() && avr->cycle < end) {
        if (skip_idle_turns(end) || avr->state == cpu_Sleeping) last_idle = avr->cycle;
    }
    if (running()) return last_idle + 4 * MAX_LOOP >= end;
    avr->cycle = end; /* halted or crashed, until the next reset */
    return true;
}

static int64_t wall_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void keep_pace(avr_cycle_count_t cycles)
{
    static int64_t due;
    const int64_t now = wall_ns();
    if (due < now - MAX_LAG_NS) due = now - MAX_LAG_NS;
    due += (int64_t)(cycles * 1000000000 / avr->frequency);
    if (due > now) usleep((useconds_t)((due - now) / 1000));
}

static void serve_host(void)
{
    static bool is_wanted;
    struct pollfd watched[] = {{openings, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    struct termios2 settings;
    char events[1024], command;
    /* Were it to run before anyone asks, the first to open the port might hear that run's end. */
    poll(watched, 2, is_wanted ? 0 : -1);
    is_wanted = true;
    if (watched[0].revents && read(openings, events, sizeof events) > 0) {
        press_reset();
        ioctl(slave, TCFLSH, TCIFLUSH);
    }
    if (watched[1].revents) {
        if (read(STDIN_FILENO, &command, 1) != 1) exit(0);
        if (command == 'r') press_reset();
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %u\n", avr->cycle, waited, uart_overruns(),
               avr->ramend - lowest_stack);
    }
    /* An upload at the wrong rate fails, as on a board. A sketch is heard at any rate, so that
     * programs which treat the port as a plain terminal work too. */
    ioctl(slave, TCGETS2, &settings);
    uart_exchange(settings.c_ospeed, avr->pc >= avr->reset_pc);
}

static void log_errors(avr_t *chip, const int level, const char *format, va_list arguments)
{
    if (level == LOG_ERROR) vfprintf(stderr, format, arguments);
}

static void sleep_at_once(avr_t *chip, avr_cycle_count_t cycles)
{
}

int main(int argc, char **argv)
{
    static uint8_t endless_loop[] = {0xff, 0xcf};
    if (argc < 5) errx(2, "usage: board MCU HZ paced|fast BOOTLOADER.hex [SKETCH.hex [FEED.txt]]");
    const bool paced = !strcmp(argv[3], "paced");

    avr_global_logger_set(log_errors);
    avr = avr_make_mcu_by_name(argv[1]);
    if (!avr || avr_init(avr) || avr->ramend >= MAX_RAM) errx(1, "cannot simulate %s", argv[1]);
    avr->frequency = (uint32_t)atol(argv[2]);
    avr->sleep = sleep_at_once;
    avr_loadcode(avr, endless_loop, sizeof endless_loop, 0);
    if (argc > 5) load_hex(argv[5]);
    if (argc > 6) feed_attach(avr, argv[6]);
    avr->reset_pc = load_hex(argv[4]);

    open_port();
    uart_attach(avr, master);
    press_reset();
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts(ptsname(master));

    for (;;) {
        const avr_cycle_count_t start = avr->cycle;
        serve_host();
        const bool was_quiet = uart_quiet();
        const bool waiting = run_slice() && was_quiet && uart_quiet();
        if (waiting) waited += avr->cycle - start;
        /* Bootloaders give the host a second or so, which has to be a real one. */
        if (paced || waiting || avr->pc >= avr->reset_pc) keep_pace(avr->cycle - start);
    }
}
