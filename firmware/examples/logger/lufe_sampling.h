// What the logger and an exported example both need to take readings. Edit my_sensors.h, not this.
#ifndef LUFE_SAMPLING_H
#define LUFE_SAMPLING_H

#include <Arduino.h>

#include "my_sensors.h"

constexpr int N_SENSORS = sizeof SENSOR_NAMES / sizeof *SENSOR_NAMES;

// A sensor that is not read gives NaN, and never its last value.
inline void takeReadings(float *readings) {
  for (int i = 0; i < N_SENSORS; i++) readings[i] = NAN;
  readSensors(readings);
}

// SENSOR("x") is the place of that name among the readings. The compiler looks it up.
#define SENSOR(name) KnownSensor<findSensor(name, 0, N_SENSORS)>::place

constexpr bool sameText(const char *a, const char *b) {
  return *a == *b && (!*a || sameText(a + 1, b + 1));
}

constexpr int eitherPlace(int a, int b) { return a >= 0 ? a : b; }

constexpr int findSensor(const char *name, int first, int count) {
  return count == 1 ? (sameText(SENSOR_NAMES[first], name) ? first : -1)
                    : eitherPlace(findSensor(name, first, count / 2),
                                  findSensor(name, first + count / 2, count - count / 2));
}

template <int found> struct KnownSensor {
  static_assert(found >= 0, "The model needs a sensor that SENSOR_NAMES in my_sensors.h lacks");
  enum { place = found };
};

// Beats at exactly `rate` a second on average, by carrying the fractions of a microsecond.
class Metronome {
 public:
  enum Beat { NOT_YET, DUE, OVERRUN };

  // Up to `mostLate` beats are made up for. More are dropped, which is an overrun.
  constexpr Metronome(double rate, double mostLate)
      : whole(1e6 / rate), part((1e6 / rate - uint32_t(1e6 / rate)) * 65536),
        patience((mostLate + 1) / rate < 2000 ? (mostLate + 1) * 1e6 / rate : 2e9) {}

  void start() { due = micros(); }

  Beat beat() {
    const uint32_t late = uint32_t(micros()) - due;
    if (int32_t(late) < 0) return NOT_YET;
    if (late >= patience) start();
    carried += part;
    due += whole + (carried < part);
    return late >= patience ? OVERRUN : DUE;
  }

 private:
  const uint32_t whole;  // microseconds
  const uint16_t part;   // 65536ths of one
  const uint32_t patience;
  uint32_t due = 0;
  uint16_t carried = 0;
};

static_assert(SAMPLES_PER_SECOND >= 0.0005, "micros() cannot time a period of over half an hour");
static_assert(SAMPLES_PER_SECOND * 1.0 * MICROSECONDS_TO_READ < 1e6,
              "The sensors cannot be read SAMPLES_PER_SECOND times a second");

#endif
