// The analogue pins of several cores, as their pins_arduino.h files define them. The program runs
// a sketch's loop on a clock that only micros() moves, and prints each pin that is read, and when.
#pragma once
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(ARDUINO_ARCH_ESP8266)
#define NUM_ANALOG_INPUTS 1
static const uint8_t A0 = 17;
#elif defined(CONFIG_IDF_TARGET_ESP32)
#define NUM_ANALOG_INPUTS 18
static const uint8_t A0 = 36, A3 = 39, A4 = 32, A5 = 33, A6 = 34, A7 = 35, A10 = 4, A11 = 0,
                     A12 = 2, A13 = 15, A14 = 13, A15 = 12, A16 = 14, A17 = 27, A18 = 25, A19 = 26;
#elif defined(ARDUINO_ARDUINO_NANO33BLE)
#define NUM_ANALOG_INPUTS (8u)
static const uint8_t A0 = 14, A1 = 15, A2 = 16, A3 = 17, A4 = 18, A5 = 19, A6 = 20, A7 = 21;
#endif

#define F(text) text

static struct {
    void begin(long) {}
    template <typename... Any> void print(Any...) {}
    template <typename... Any> void println(Any...) {}
} Serial;

static const uint32_t BEGINNING = 0xfff80000; // so that micros() overflows within a second
static uint32_t elapsed;

inline uint32_t micros() { return BEGINNING + elapsed; }

inline int analogRead(uint8_t pin)
{
    printf("%d %lu\n", pin, (unsigned long)elapsed);
    return 0;
}

void setup();
void loop();

int main()
{
    for (setup(); elapsed < 1000000; elapsed++) loop();
}
