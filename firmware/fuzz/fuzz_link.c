/* A libFuzzer harness for both of the link's parsers. Run it with `python -m tests.link.fuzz`. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lufe_modes.h"

#define SEAL 0xF8 /* in the input: a length, then that many bytes to send as a valid frame */
#define LONGEST_REPLY (2 * (40 + LUFE_LINK_STORAGE + MODEL_LABEL_SIZE + 2 * MODEL_N_INPUTS + 4 * MODEL_N_SCORES))

static size_t sent;

void lufe_port_send(uint8_t byte)
{
    (void)byte;
    sent++;
}

uint32_t lufe_port_micros(void) { return 0; }

uint16_t lufe_port_backlog(void) { return 63; }

#if LUFE_LINK_STORAGE
static uint8_t storage[LUFE_LINK_STORAGE];

uint8_t lufe_port_read(size_t address) { return storage[address]; }
void lufe_port_write(size_t address, uint8_t byte) { storage[address] = byte; }
bool lufe_port_commit(void) { return true; }
#endif

static void feed(lufe_link_t *link, uint8_t byte)
{
    sent = 0;
    lufe_link_receive(link, byte);
    assert(sent <= LONGEST_REPLY);
}

static void feed_escaped(lufe_link_t *link, uint8_t byte)
{
    if ((byte >= LUFE_FRAME_START && byte <= LUFE_FRAME_ESCAPE) || byte == '\r' || byte == '\n') {
        feed(link, LUFE_FRAME_ESCAPE);
        byte ^= 0x80;
    }
    feed(link, byte);
}

/* Chance would never find a checksum, so the harness works it out. */
static void feed_sealed(lufe_link_t *link, const uint8_t *content, size_t size)
{
    uint32_t crc = ~(size > 0 && content[0] == 1 ? 0 : link->session);
    feed(link, LUFE_FRAME_START);
    for (size_t i = 0; i < size; i++) {
        feed_escaped(link, content[i]);
        crc ^= content[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0xEDB88320u;
    }
    for (int shift = 0; shift < 32; shift += 8)
        feed_escaped(link, (uint8_t)(~crc >> shift));
    feed(link, LUFE_FRAME_END);
    assert(sent > 0);
}

/* Whatever came before, the loop still takes a greeting. */
static void check_still_alive(lufe_link_t *link)
{
    static const uint8_t hello[] = {1, 0, 0, 0x78, 0x56, 0x34, 0x12, 1};
    feed_sealed(link, hello, sizeof hello);
    assert(link->session == 0x12345678);
}

/* What the parser takes for a number, the C library does too, and its value is a neighbour at
 * worst. The two can differ only for text within 2^-64 of halfway between two doubles. */
static void check_against_strtod(const uint8_t *data, size_t size)
{
    lufe_decimal_t number = {0};
    char text[256] = {0}, *end;
    float ours;
    size_t length = 0;
    for (; length < size && length < sizeof text - 1 && data[length] > ' '; length++) {
        text[length] = (char)data[length];
        lufe_decimal_add(&number, data[length]);
    }
    if (!lufe_decimal_finish(&number, &ours) || length == 0)
        return;
    float theirs = (float)strtod(text, &end);
    assert(end == text + length);
    if (length <= 15)
        assert(isnan(theirs) ? isnan(ours) : memcmp(&ours, &theirs, sizeof ours) == 0);
    else
        assert(nextafterf(ours, theirs) == theirs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lufe_link_t link;
    memset(&link, 0, sizeof link);
#ifdef MODEL_WINDOW
    model_reset();
#endif
    for (size_t i = 0; i < size; i++) {
        if (data[i] == SEAL && i + 1 < size && data[i + 1] <= size - i - 2) {
            feed_sealed(&link, &data[i + 2], data[i + 1]);
            i += 1 + data[i + 1];
        } else {
            feed(&link, data[i]);
        }
    }
    check_still_alive(&link);
    check_against_strtod(data, size);
    return 0;
}
