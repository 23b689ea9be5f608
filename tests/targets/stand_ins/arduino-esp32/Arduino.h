// An ESP32's native USB on standard input and output. As in the core, what the host writes comes
// all at once, into a queue of 256 bytes unless it was sized before begin(). Where the core would
// drop the rest, this ends the program with status 3.
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    long capacity, held, next;
    bool begun;
    uint8_t queue[1 << 16];

    void setRxBufferSize(long size) { capacity = begun ? capacity : size; }
    void begin(long)
    {
        capacity = capacity ? capacity : 256;
        begun = true;
    }
    void write(uint8_t byte) { if (::write(1, &byte, 1) != 1) exit(1); }
    int read()
    {
        if (next == held) {
            next = 0;
            if ((held = ::read(0, queue, sizeof queue)) <= 0) exit(0);
            if (held > capacity) exit(3);
        }
        return queue[next++];
    }
} Serial;

static uint32_t micros() { return 0; }

void setup();
void loop();

int main()
{
    for (setup();;) loop();
}
