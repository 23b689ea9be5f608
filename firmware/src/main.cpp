// Moves bytes between the serial port and lufe_link, with calls that every Arduino core has.
#include <Arduino.h>
#include <lufe_link.h>

#ifndef LUFE_BAUD
#define LUFE_BAUD 115200
#endif

// Native USB has no baud rate to pace it, so a whole request comes at once, and an ESP32 drops what
// does not fit its queue. This holds a request or a typed line, with the backlog behind it.
#define ESP32_QUEUE (512 + 16 * MODEL_N_VALUES)

static lufe_link_t serial_link;

void lufe_port_send(uint8_t byte) { Serial.write(byte); }

uint32_t lufe_port_micros(void) { return micros(); }

uint16_t lufe_port_backlog(void)
{
#if defined(__AVR__) && defined(SERIAL_RX_BUFFER_SIZE)
    // At the highest rates bytes come a little faster than they are read, so keep some room back.
    return SERIAL_RX_BUFFER_SIZE > 64 ? SERIAL_RX_BUFFER_SIZE * 3 / 4 : SERIAL_RX_BUFFER_SIZE - 1;
#elif defined(ARDUINO_ARCH_ESP32)
    return 255;
#else
    return 63;
#endif
}

#if LUFE_LINK_STORAGE
#define LUFE_EEPROM_SIZE LUFE_LINK_STORAGE
#include "lufe_eeprom.h"

uint8_t lufe_port_read(size_t address) { return eepromRead(address); }
void lufe_port_write(size_t address, uint8_t byte) { eepromWrite(address, byte); }
bool lufe_port_commit(void) { return eepromCommit(); }
#endif

void setup()
{
#ifdef ARDUINO_ARCH_ESP32
    Serial.setRxBufferSize(ESP32_QUEUE);
#endif
    Serial.begin(LUFE_BAUD);
}

// It returns even while bytes keep coming, since some cores feed their watchdog only then.
void loop()
{
    int received;
    for (uint8_t left = 64; left > 0 && (received = Serial.read()) >= 0; left--)
        lufe_link_receive(&serial_link, (uint8_t)received);
}
