// LUFE_EEPROM_SIZE bytes of storage: EEPROM on an AVR, and its imitation in flash on an ESP32.
// On any other board they are RAM, which a reset empties, until you add a branch for it here.
#ifndef LUFE_EEPROM_H
#define LUFE_EEPROM_H

#include <Arduino.h>

// eepromCommit follows a run of writes, and returns whether they will outlast a reset.
#if defined(__AVR__)

#include <avr/eeprom.h>

static_assert(LUFE_EEPROM_SIZE <= E2END + 1, "This chip's EEPROM is too small for the model");

static uint8_t eepromRead(size_t address) { return eeprom_read_byte((const uint8_t *)address); }

// A byte takes 3.4 ms, and wears out after about 100,000 writes, so only a changed one is written.
static void eepromWrite(size_t address, uint8_t byte) { eeprom_update_byte((uint8_t *)address, byte); }

static bool eepromCommit() { return true; }

#elif defined(ARDUINO_ARCH_ESP32) && LUFE_EEPROM_SIZE <= 8000  // its usual partition holds that twice

#include <EEPROM.h>

static EEPROMClass &eeprom() {
  static const bool begun = EEPROM.begin(LUFE_EEPROM_SIZE);
  (void)begun;
  return EEPROM;
}

static uint8_t eepromRead(size_t address) { return eeprom().read(address); }
static void eepromWrite(size_t address, uint8_t byte) { eeprom().write(address, byte); }
static bool eepromCommit() { return eeprom().commit(); }

#else

static uint8_t eepromBytes[LUFE_EEPROM_SIZE];

static uint8_t eepromRead(size_t address) { return eepromBytes[address]; }
static void eepromWrite(size_t address, uint8_t byte) { eepromBytes[address] = byte; }
static bool eepromCommit() { return false; }

#endif
#endif
