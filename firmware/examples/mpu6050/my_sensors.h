// Your sensors, here an MPU-6050 on SDA and SCL. The logger and the exported example both read them
// through this file, so a model gets the names, units and rate that it was trained on.
#include <Wire.h>

#define SAMPLES_PER_SECOND 100
#define MICROSECONDS_TO_READ 410  // at least: 18 bytes at 400 kHz

// In the chip's counts: 4,096 are 1 g, and 32.8 are one degree a second.
constexpr const char *SENSOR_NAMES[] = {"ax", "ay", "az", "gx", "gy", "gz"};

namespace mpu {

const uint8_t ADDRESS = 0x68;  // 0x69 if its pin AD0 is high
const uint8_t IDENTITY = 0x68;  // some boards carry an MPU-6500 instead, whose is 0x70
const unsigned long MILLISECONDS_TO_SETTLE = 100;

enum Register : uint8_t {
  CONFIG = 0x1A, GYRO_CONFIG = 0x1B, ACCEL_CONFIG = 0x1C, INT_ENABLE = 0x38, INT_STATUS = 0x3A,
  PWR_MGMT_1 = 0x6B, WHO_AM_I = 0x75
};
const uint8_t DATA_READY = 1;

// The widest of its low-pass filters that stops at half the rate: 184, 94, 44, 21, 10 or 5 Hz.
const uint8_t FILTER = 1 + (SAMPLES_PER_SECOND < 368) + (SAMPLES_PER_SECOND < 188) +
                       (SAMPLES_PER_SECOND < 88) + (SAMPLES_PER_SECOND < 42) +
                       (SAMPLES_PER_SECOND < 20);
static_assert(SAMPLES_PER_SECOND <= 500, "It measures 1,000 times a second; read at most half");

bool isAwake;
unsigned long wokenAt;

bool set(Register which, uint8_t value) {
  Wire.beginTransmission(ADDRESS);
  Wire.write(uint8_t(which));
  Wire.write(value);
  return Wire.endTransmission() == 0;
}

bool request(Register first, uint8_t count) {
  Wire.beginTransmission(ADDRESS);
  Wire.write(uint8_t(first));
  return Wire.endTransmission(false) == 0 && Wire.requestFrom(ADDRESS, count) == count;
}

void wake() {
  isAwake = request(WHO_AM_I, 1) && Wire.read() == IDENTITY &&
            set(PWR_MGMT_1, 1) &&        // out of sleep, on a gyroscope's clock
            set(CONFIG, FILTER) &&
            set(GYRO_CONFIG, 2 << 3) &&  // up to 1,000 degrees a second
            set(ACCEL_CONFIG, 2 << 3) && // up to 8 g
            set(INT_ENABLE, DATA_READY);
  wokenAt = millis();
}

bool isSettling() { return millis() - wokenAt < MILLISECONDS_TO_SETTLE; }

int16_t nextValue() {
  const uint16_t high = Wire.read();
  return int16_t(high << 8 | Wire.read());
}

}  // namespace mpu

void startSensors() {
  Wire.begin();
  Wire.setClock(400000);
#ifdef ARDUINO_ARCH_AVR
  Wire.setWireTimeout(3000, true);  // or a loose wire would hang the board
#endif
  delay(mpu::MILLISECONDS_TO_SETTLE);
  mpu::wake();
  while (mpu::isSettling()) yield();
}

// Each reading is NaN until you set it. Leave it so if its sensor fails.
void readSensors(float *readings) {
  if (!mpu::isAwake) mpu::wake();
  if (mpu::isSettling()) return;

  // After losing power it answers again, but asleep and with zeros. Its status shows that.
  mpu::isAwake = mpu::request(mpu::INT_STATUS, 15) && Wire.read() & mpu::DATA_READY;
  if (!mpu::isAwake) return;
  for (int i = 0; i < 3; i++) readings[i] = mpu::nextValue();
  mpu::nextValue();  // its temperature
  for (int i = 3; i < 6; i++) readings[i] = mpu::nextValue();
}
