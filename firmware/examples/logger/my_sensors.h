// Your sensors, here on analogue pins. The logger and the exported example both read them through
// this file, so a model gets the names, units and rate that it was trained on.

#define SAMPLES_PER_SECOND 100

#if defined(CONFIG_IDF_TARGET_ESP32)  // which has no A1 or A2
constexpr const char *SENSOR_NAMES[] = {"x", "y", "z"};
const uint8_t PINS[] = {A0, A3, A4};
#elif defined(ARDUINO_ARCH_ESP8266)  // which has one analogue pin
constexpr const char *SENSOR_NAMES[] = {"x"};
const uint8_t PINS[] = {A0};
#else
constexpr const char *SENSOR_NAMES[] = {"x", "y", "z"};
const uint8_t PINS[] = {A0, A1, A2};
#endif

static_assert(sizeof PINS == sizeof SENSOR_NAMES / sizeof *SENSOR_NAMES, "Give each name a pin");

// At least this long, so that a rate which cannot be kept does not build.
#ifdef __AVR__
#define MICROSECONDS_TO_READ (112 * sizeof PINS)
#else
#define MICROSECONDS_TO_READ 0
#endif

void startSensors() {}

// Each reading is NaN until you set it. Leave it so if its sensor fails.
void readSensors(float *readings) {
  for (unsigned i = 0; i < sizeof PINS; i++) readings[i] = analogRead(PINS[i]);
}
