// Moves bytes between the serial port and lufe_link, with calls that every Arduino core has.
#include <Arduino.h>
#include <lufe_link.h>

#ifndef LUFE_BAUD
#define LUFE_BAUD 115200
#endif

static lufe_link_t serial_link;

void lufe_port_send(uint8_t byte) { Serial.write(byte); }

uint32_t lufe_port_micros(void) { return micros(); }

uint16_t lufe_port_backlog(void)
{
#if defined(__AVR__) && defined(SERIAL_RX_BUFFER_SIZE)
    return SERIAL_RX_BUFFER_SIZE - 1;
#elif defined(ARDUINO_ARCH_ESP32)
    return 255;
#else
    return 63;
#endif
}

void setup() { Serial.begin(LUFE_BAUD); }

void loop()
{
    for (int received; (received = Serial.read()) >= 0;)
        lufe_link_receive(&serial_link, (uint8_t)received);
}
