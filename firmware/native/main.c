/* The serial loop on a computer, with standard input and output for its line. */
#include <stdio.h>
#include <time.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "lufe_link.h"

void lufe_port_send(uint8_t byte) { putchar(byte); }

uint32_t lufe_port_micros(void) { return (uint32_t)((uint64_t)clock() * 1000000 / CLOCKS_PER_SEC); }

uint16_t lufe_port_backlog(void) { return 4096; /* the smallest pipe */ }

#if LUFE_LINK_STORAGE
static uint8_t storage[LUFE_LINK_STORAGE];

uint8_t lufe_port_read(size_t address) { return storage[address]; }
void lufe_port_write(size_t address, uint8_t byte) { storage[address] = byte; }
bool lufe_port_commit(void) { return false; }
#endif

int main(void)
{
    static lufe_link_t link;
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    for (int byte; (byte = getchar()) != EOF;) {
        lufe_link_receive(&link, (uint8_t)byte);
        fflush(stdout);
    }
    return 0;
}
