// Prints sensor readings at a steady rate, for `lufe-edge record`.
// Put your own sensors in loop(). Read them at the same rate when you use the model.

const unsigned long MICROSECONDS_PER_SAMPLE = 10000;  // 100 samples a second

unsigned long due;

// Prints name:value, which the Serial Plotter draws too. Names become the file's columns.
void printReading(const char *name, float value, char end) {
  Serial.print(name);
  Serial.print(':');
  Serial.print(value, 4);
  Serial.print(end);
}

void setup() {
  Serial.begin(115200);
  due = micros();
}

void loop() {
  if ((long)(micros() - due) < 0) return;
  due += MICROSECONDS_PER_SAMPLE;

  printReading("x", analogRead(A0), ',');
  printReading("y", analogRead(A1), ',');
  printReading("z", analogRead(A2), '\n');
}
