#include "uart.h"

#include <string.h>
#include <unistd.h>

#include <simavr/avr_uart.h>

enum {
    BITS_PER_BYTE = 10, /* start, eight data, stop */
    RECEIVER_SIZE = 3,  /* two buffered, and one waiting in the shift register */
    TRANSMITTER_SIZE = 2,
    BAUD_TOLERANCE_PERCENT = 5,
    DEFAULT_BAUD = 115200
};

typedef struct {
    uint8_t bytes[256];
    size_t count;
} queue_t;

static avr_t *chip;
static avr_uart_t *registers; /* simavr's description of where each bit lives */
static int host;
static uint32_t baud_of_host = DEFAULT_BAUD;
static bool baud_must_match;
static queue_t from_host, receiver, transmitter, to_host;
static uint64_t overruns;

static void push(queue_t *queue, uint8_t byte)
{
    if (queue->count < sizeof queue->bytes) queue->bytes[queue->count++] = byte;
}

static uint8_t pop(queue_t *queue)
{
    uint8_t byte = queue->bytes[0];
    memmove(queue->bytes, queue->bytes + 1, --queue->count);
    return byte;
}

static avr_cycle_count_t chip_byte_time(void)
{
    unsigned divisor = 1u + avr_regbit_get(chip, registers->ubrrl) +
                       256u * avr_regbit_get(chip, registers->ubrrh);
    return BITS_PER_BYTE * divisor * (avr_regbit_get(chip, registers->u2x) ? 8u : 16u);
}

static avr_cycle_count_t host_byte_time(void)
{
    return (avr_cycle_count_t)BITS_PER_BYTE * chip->frequency / baud_of_host;
}

static bool rates_agree(void)
{
    avr_cycle_count_t percent = 100 * chip_byte_time() / host_byte_time();
    return percent >= 100 - BAUD_TOLERANCE_PERCENT && percent <= 100 + BAUD_TOLERANCE_PERCENT;
}

static avr_cycle_count_t incoming_byte_time(void)
{
    bool at_host_rate = rates_agree() || !avr_regbit_get(chip, registers->rxen);
    return at_host_rate ? host_byte_time() : chip_byte_time();
}

static void set_level(avr_int_vector_t *vector, bool level)
{
    if (level) avr_raise_interrupt(chip, vector);
    else if (vector->pending) avr_clear_interrupt(chip, vector);
    avr_regbit_setto(chip, vector->raised, level);
}

/* Both interrupts fire for as long as their condition holds. */
static void update_interrupts(void)
{
    set_level(&registers->rxc, receiver.count > 0);
    set_level(&registers->udrc, transmitter.count < TRANSMITTER_SIZE);
}

static avr_cycle_count_t byte_received(avr_t *avr, avr_cycle_count_t now, void *unused)
{
    uint8_t byte = pop(&from_host);
    if (avr_regbit_get(avr, registers->rxen) && (rates_agree() || !baud_must_match)) {
        if (receiver.count == RECEIVER_SIZE) {
            receiver.count--;
            overruns++;
            avr_regbit_set(avr, registers->dor);
        }
        push(&receiver, byte);
        update_interrupts();
    }
    return from_host.count ? now + incoming_byte_time() : 0;
}

static avr_cycle_count_t byte_sent(avr_t *avr, avr_cycle_count_t now, void *unused)
{
    push(&to_host, pop(&transmitter));
    update_interrupts();
    if (transmitter.count) return now + chip_byte_time();
    avr_raise_interrupt(avr, &registers->txc);
    return 0;
}

static uint8_t read_data(avr_t *avr, avr_io_addr_t address, void *unused)
{
    uint8_t byte = receiver.count ? pop(&receiver) : 0;
    avr_regbit_clear(avr, registers->dor);
    update_interrupts();
    return byte;
}

static void write_data(avr_t *avr, avr_io_addr_t address, uint8_t byte, void *unused)
{
    if (!avr_regbit_get(avr, registers->txen) || transmitter.count == TRANSMITTER_SIZE) return;
    if (!transmitter.count) avr_cycle_timer_register(avr, chip_byte_time(), byte_sent, NULL);
    push(&transmitter, byte);
    update_interrupts();
}

static void write_status(avr_t *avr, avr_io_addr_t address, uint8_t value, void *unused)
{
    avr_regbit_setto(avr, registers->u2x, avr_regbit_from_value(avr, registers->u2x, value));
    if (avr_regbit_from_value(avr, registers->txc.raised, value)) set_level(&registers->txc, false);
}

static void write_control(avr_t *avr, avr_io_addr_t address, uint8_t value, void *unused)
{
    avr->data[address] = value;
    if (!avr_regbit_get(avr, registers->rxen)) receiver.count = 0;
    update_interrupts();
}

static void start_receiving(void)
{
    if (from_host.count && !avr_cycle_timer_status(chip, byte_received, NULL))
        avr_cycle_timer_register(chip, incoming_byte_time(), byte_received, NULL);
}

/* The host knows nothing of a reset, so what it has sent keeps coming. */
static void reset(avr_io_t *unused)
{
    receiver.count = transmitter.count = 0;
    avr_cycle_timer_cancel(chip, byte_sent, NULL);
    chip->data[registers->r_ucsra] = chip->data[registers->r_ucsrb] = 0;
    avr_regbit_setto(chip, registers->ubrrl, 0);
    avr_regbit_setto(chip, registers->ubrrh, 0);
    update_interrupts();
}

static void take_over(avr_io_addr_t address, avr_io_read_t on_read, avr_io_write_t on_write)
{
    chip->io[AVR_DATA_TO_IO(address)].r.c = on_read;
    chip->io[AVR_DATA_TO_IO(address)].w.c = on_write;
}

void uart_attach(avr_t *avr, int fd)
{
    avr_io_t *module = avr->io_port;
    while (module->irq_ioctl_get != AVR_IOCTL_UART_GETIRQ('0')) module = module->next;
    module->reset = reset;
    registers = (avr_uart_t *)module;
    chip = avr;
    host = fd;
    take_over(registers->r_udr, read_data, write_data);
    take_over(registers->r_ucsra, NULL, write_status);
    take_over(registers->r_ucsrb, NULL, write_control);
    take_over(registers->ubrrl.reg, NULL, NULL);
}

void uart_exchange(uint32_t host_baud, bool strict)
{
    baud_of_host = host_baud ? host_baud : DEFAULT_BAUD;
    baud_must_match = strict;

    /* As on a real line, what the host has no room for is lost. */
    if (to_host.count) (void)!write(host, to_host.bytes, to_host.count);
    to_host.count = 0;

    size_t room = sizeof from_host.bytes - from_host.count;
    ssize_t got = read(host, from_host.bytes + from_host.count, room);
    if (got > 0) from_host.count += (size_t)got;
    start_receiving();
}

bool uart_quiet(void)
{
    return !from_host.count && !transmitter.count && !to_host.count;
}

uint64_t uart_overruns(void)
{
    return overruns;
}
