/* The envelope of all that a chip is sent or stores. Numbers have their lowest byte first.
 *
 *     kind (1)  version (1)  id (4)  contents  CRC-32 of all before it (4)
 */
#ifndef LUFE_RECORD_H
#define LUFE_RECORD_H

#include "lufe_base.h"

#define LUFE_RECORD_VERSION 1
#define LUFE_RECORD_START 6 /* of the contents */

/* The application's bytes: in memory, or if that is NULL, in a storage. */
typedef struct {
    const uint8_t *memory;
    lufe_read_t read;
    size_t next;
} lufe_source_t;

LUFE_CALLED uint8_t lufe_next_byte(lufe_source_t *source)
{
    const size_t address = source->next++;
    return source->memory != NULL ? source->memory[address] : source->read(address);
}

/* A bit at a time, since it is seldom needed and a table would take flash. */
LUFE_CALLED uint32_t lufe_checksum(lufe_source_t *source, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (; size != 0; size--) {
        crc ^= lufe_next_byte(source);
        for (uint8_t bit = 0; bit < 8; bit++) {
            crc = crc & 1 ? crc >> 1 ^ UINT32_C(0xEDB88320) : crc >> 1;
        }
    }
    return ~crc;
}

/* Whether the `given` bytes are a whole record of this kind, id and size. It reads no more than
 * those, and leaves the source where it was. */
LUFE_INLINE lufe_status_t lufe_check_record(lufe_source_t *source, size_t given, uint8_t kind,
                                            uint32_t id, size_t size)
{
    if (given < LUFE_RECORD_START) {
        return LUFE_DAMAGED;
    }
    uint8_t differences = lufe_next_byte(source) ^ kind;
    differences |= lufe_next_byte(source) ^ LUFE_RECORD_VERSION;
    for (uint8_t left = 4; left != 0; left--, id >>= 8) {
        differences |= lufe_next_byte(source) ^ (uint8_t)id;
    }
    source->next -= LUFE_RECORD_START;
    if (differences != 0 || given != size) {
        return differences != 0 ? LUFE_MISMATCHED : LUFE_DAMAGED;
    }
    /* Any bytes, followed by their own CRC-32, have this one. */
    const bool is_whole = lufe_checksum(source, size) == UINT32_C(0x2144DF1C);
    source->next -= size;
    return is_whole ? LUFE_TAKEN : LUFE_DAMAGED;
}

#endif
