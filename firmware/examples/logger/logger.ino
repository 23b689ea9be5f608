// Prints the readings of my_sensors.h, for `lufe-edge record` and `lufe-edge predict --port`.
#include "lufe_sampling.h"

Metronome metronome(SAMPLES_PER_SECOND, 2);

// Whole numbers are printed whole, and any other to about six digits.
void printNumber(float value) {
  if (fabs(value) < 2e9 && value == long(value)) {
    Serial.print(long(value));
    return;
  }
  int decimals = 1;
  for (float size = fabs(value); size < 1e4 && decimals < 12; size *= 10) decimals++;
  Serial.print(value, decimals);
}

void setup() {
  Serial.begin(115200);
  startSensors();
  metronome.start();
}

void loop() {
  const Metronome::Beat beat = metronome.beat();
  if (beat == Metronome::NOT_YET) return;
  if (beat == Metronome::OVERRUN) Serial.println(F("overrun: lower the rate, or raise the baud"));

  float readings[N_SENSORS];
  takeReadings(readings);
  for (int i = 0; i < N_SENSORS; i++) {  // as name:value, which the Serial Plotter draws too
    Serial.print(SENSOR_NAMES[i]);
    Serial.print(':');
    printNumber(readings[i]);
    Serial.print(i + 1 < N_SENSORS ? ',' : '\n');
  }
}
