/* An MPU-6050 on the I2C bus, after its register map. The feed starts when it is first read.
 *
 * It starts asleep, has the four ranges of each sensor, and tells of new data at its sample rate.
 * Its filter, FIFO, self-test and second bus are left out. */
#include "feed.h"

#include <stdbool.h>
#include <string.h>

#include <simavr/avr_twi.h>

enum {
    SMPLRT_DIV = 0x19,
    CONFIG = 0x1A,
    GYRO_CONFIG = 0x1B,
    ACCEL_CONFIG = 0x1C,
    INT_ENABLE = 0x38,
    INT_STATUS = 0x3A,
    ACCEL_XOUT_H = 0x3B,
    GYRO_XOUT_H = 0x43,
    GYRO_ZOUT_L = 0x48,
    PWR_MGMT_1 = 0x6B,
    WHO_AM_I = 0x75
};
enum { ADDRESS = 0x68, DEVICE_RESET = 0x80, SLEEP = 0x40, DATA_RDY = 0x01, GYRO_START_MS = 30 };

static avr_t *avr;
static uint8_t registers[128], pointer, selected;
static bool pointer_is_next;
static avr_cycle_count_t woken, last_sample;
static unsigned long last_row;

static void reset(void)
{
    memset(registers, 0, sizeof registers);
    registers[PWR_MGMT_1] = SLEEP;
    registers[WHO_AM_I] = ADDRESS;
}

void mpu6050_power_on(void)
{
    reset();
    last_row = selected = 0;
}

/* A gap that has come and gone since the last transfer still lost its settings. */
static bool has_power(void)
{
    if (feed_row(0)[0] == FEED_GAP) feed_start();
    for (const unsigned long now = feed_now();; last_row++) {
        const bool is_gap = feed_row(last_row)[0] == FEED_GAP;
        if (is_gap) reset();
        if (last_row >= now) return !is_gap;
    }
}

/* The feed's counts are those of range 2. Each step down doubles them. */
static void store(unsigned first, const int32_t *counts, uint8_t configuration)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        int32_t value = counts[axis] * 4 / (1 << (configuration >> 3 & 3));
        value = value < INT16_MIN ? INT16_MIN : value > INT16_MAX ? INT16_MAX : value;
        registers[first + 2 * axis] = (uint8_t)((uint32_t)value >> 8);
        registers[first + 2 * axis + 1] = (uint8_t)value;
    }
}

/* Only between transfers, so that a burst reads the values of one instant. */
static void measure(void)
{
    const unsigned filter = registers[CONFIG] & 7, clock = filter % 7 ? 1000 : 8000;
    const avr_cycle_count_t awake = avr->cycle - woken;
    const avr_cycle_count_t sample = awake * clock / avr->frequency / (1 + registers[SMPLRT_DIV]);
    if (registers[PWR_MGMT_1] & SLEEP || sample == last_sample) return;
    last_sample = sample;
    if (pointer >= INT_STATUS && pointer <= GYRO_ZOUT_L) feed_start();
    const int32_t *row = feed_row(feed_now());
    store(ACCEL_XOUT_H, row, registers[ACCEL_CONFIG]);
    if (awake > avr->frequency / 1000 * GYRO_START_MS)
        store(GYRO_XOUT_H, row + 3, registers[GYRO_CONFIG]);
    registers[INT_STATUS] |= registers[INT_ENABLE] & DATA_RDY;
}

static void write_register(uint8_t place, uint8_t value)
{
    if (place == WHO_AM_I || (place >= INT_STATUS && place <= GYRO_ZOUT_L)) return;
    if (place == PWR_MGMT_1 && registers[place] & SLEEP) woken = avr->cycle, last_sample = 0;
    registers[place] = value;
    if (registers[PWR_MGMT_1] & DEVICE_RESET) reset();
}

static uint8_t read_register(uint8_t place)
{
    const uint8_t value = registers[place];
    if (place == INT_STATUS) registers[place] = 0;
    return value;
}

static void reply(uint8_t condition, uint8_t data)
{
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_TWI_GETIRQ(0), TWI_IRQ_INPUT),
                  avr_twi_irq_msg(condition, selected, data));
}

/* The first byte written is a register's number, which then counts up with each byte. */
static void hear(avr_irq_t *irq, uint32_t value, void *unused)
{
    const avr_twi_msg_t heard = ((avr_twi_msg_irq_t){.u.v = value}).u.twi;
    if (heard.msg & TWI_COND_STOP) selected = 0;
    if (heard.msg & TWI_COND_START) {
        selected = heard.addr >> 1 == ADDRESS && has_power() ? heard.addr : 0;
        pointer_is_next = true;
        if (selected & 1) measure();
        if (selected) reply(TWI_COND_ACK, 1);
    }
    if (!selected) return;
    if (heard.msg & TWI_COND_WRITE) {
        if (pointer_is_next)
            pointer = heard.data;
        else
            write_register(pointer++ % sizeof registers, heard.data);
        pointer_is_next = false;
        reply(TWI_COND_ACK, 1);
    }
    if (heard.msg & TWI_COND_READ) reply(TWI_COND_READ, read_register(pointer++ % sizeof registers));
}

void mpu6050_attach(avr_t *chip)
{
    avr = chip;
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_TWI_GETIRQ(0), TWI_IRQ_OUTPUT), hear, NULL);
}
