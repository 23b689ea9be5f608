/* What an adapter has learnt: the contents of the record in `lufe_learnt`, and how it is kept.
 *
 * All zeros means nothing. Every adapter is safe with any bytes, so only the envelope is checked.
 */
#ifndef LUFE_LEARNT_H
#define LUFE_LEARNT_H

#include "lufe_record.h"

#define LUFE_STATE (lufe_learnt + LUFE_RECORD_START)

/* Numbers lie at any address, with their lowest byte first. */
LUFE_INLINE uint16_t lufe_get_u16(const uint8_t *bytes)
{
    return (uint16_t)((uint16_t)bytes[1] << 8 | bytes[0]);
}

LUFE_CALLED void lufe_set(uint8_t *bytes, uint32_t number, uint8_t width)
{
    for (; width != 0; width--, number >>= 8) {
        *bytes++ = (uint8_t)number;
    }
}

/* Rounded, with halves away from zero. */
LUFE_INLINE int32_t lufe_divided(int32_t number, uint8_t count)
{
    const int32_t size = (int32_t)((lufe_size(number) + count / 2) / count);
    return number < 0 ? -size : size;
}

LUFE_INLINE void lufe_forget(void)
{
    /* Volatile keeps the compiler from calling memset, which a bare target may not have. */
    for (size_t i = 0; i < sizeof lufe_learnt; i++) {
        ((volatile uint8_t *)lufe_learnt)[i] = 0;
    }
}

/* Fills in the envelope. */
LUFE_CALLED uint8_t *lufe_seal(void)
{
    lufe_source_t source = {lufe_learnt, NULL, 0};
    lufe_learnt[0] = 'L';
    lufe_learnt[1] = LUFE_RECORD_VERSION;
    lufe_set(lufe_learnt + 2, LUFE_LEARNER_ID, 4);
    lufe_set(lufe_learnt + sizeof lufe_learnt - 4, lufe_checksum(&source, sizeof lufe_learnt - 4), 4);
    return lufe_learnt;
}

LUFE_CALLED lufe_status_t lufe_check_learnt(lufe_source_t *source, size_t given)
{
    return lufe_check_record(source, given, 'L', LUFE_LEARNER_ID, sizeof lufe_learnt);
}

LUFE_CALLED lufe_status_t lufe_restore(lufe_source_t *source, size_t given)
{
    const lufe_status_t status = lufe_check_learnt(source, given);
    for (size_t i = 0; status == LUFE_TAKEN && i < sizeof lufe_learnt; i++) {
        lufe_learnt[i] = lufe_next_byte(source);
    }
    return status;
}

/* A storage holds a byte whose lowest bit names the newer copy, and then two copies. This moves the
 * source from that byte to the copy in force, and returns its number. */
LUFE_CALLED uint8_t lufe_find_copy(lufe_source_t *source)
{
    const uint8_t newer = lufe_next_byte(source) & 1;
    const size_t first = source->next, second = first + sizeof lufe_learnt;
    source->next = newer ? second : first;
    if (lufe_check_learnt(source, sizeof lufe_learnt) == LUFE_TAKEN) {
        return newer;
    }
    source->next = newer ? first : second;
    return !newer;
}

/* The copy in force is not touched, and the one byte that gives it up is written last. */
LUFE_INLINE void lufe_store(lufe_read_t read, lufe_write_t write, size_t address)
{
    lufe_source_t source = {NULL, read, address};
    const uint8_t spare = !lufe_find_copy(&source);
    const size_t start = address + 1 + (spare ? sizeof lufe_learnt : 0);
    (void)lufe_seal();
    for (size_t i = 0; i < sizeof lufe_learnt; i++) {
        write(start + i, lufe_learnt[i]);
    }
    write(address, spare);
}

#endif
