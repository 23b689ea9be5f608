/* Taking new tables. An update is a record that holds each of `lufe_entries` in turn.
 *
 * Each number is held to the limits within which the rest of the runtime is safe, since anyone can
 * work out a checksum.
 */
#ifndef LUFE_UPDATE_H
#define LUFE_UPDATE_H

#include "lufe_convert.h"
#include "lufe_record.h"

#define LUFE_CONVERSION_WIDTH 12

/* Of a table, or of a single number. A conversion's limits are on its results. */
typedef struct {
    int32_t lowest;
    uint32_t range; /* the highest, less the lowest */
    uint32_t offset, count;
    uint8_t width;
} lufe_entry_t;

static const lufe_entry_t lufe_entries[] LUFE_FLASH = LUFE_ENTRIES;

LUFE_CALLED uint32_t lufe_next_number(lufe_source_t *source, uint8_t width)
{
    uint32_t number = 0;
    for (uint8_t shift = 0; width != 0; width--, shift = (uint8_t)(shift + 8)) {
        number |= (uint32_t)lufe_next_byte(source) << shift;
    }
    return number;
}

LUFE_CALLED void lufe_copy_bytes(void *to, const void *from, size_t size)
{
    /* Volatile keeps the compiler from calling memcpy, which a bare target may not have. */
    for (size_t i = 0; i < size; i++) {
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    }
}

/* These two return whether the next element is within its limits, and if so write it to `place`,
 * which may be NULL. */
LUFE_CALLED bool lufe_take_conversion(lufe_source_t *source, uint32_t largest, void *place)
{
    const int8_t exponent = (int8_t)lufe_next_byte(source);
    const uint8_t curved = lufe_next_byte(source);
    const int16_t fill = (int16_t)lufe_next_number(source, 2);
    const int32_t offset = (int32_t)lufe_next_number(source, 4);
    const uint16_t span = (uint16_t)lufe_next_number(source, 2);
    const uint16_t gain = (uint16_t)lufe_next_number(source, 2);
    if (exponent < -97 || exponent > 120 || curved > 1 || lufe_size(offset) > UINT32_C(1) << 29 ||
        lufe_size(fill) > largest || ((uint32_t)span * gain + 0x8000u) >> 16 > largest) {
        return false;
    }
    if (place != NULL) {
        const lufe_conversion_t made = LUFE_CONVERSION(exponent, curved, fill, offset, span, gain);
        lufe_copy_bytes(place, &made, sizeof made);
    }
    return true;
}

LUFE_INLINE bool lufe_take_number(lufe_source_t *source, const lufe_entry_t *entry, void *place)
{
    const uint8_t width = lufe_flash_u8(&entry->width);
    const uint32_t number = lufe_next_number(source, width);
    const uint32_t above = number - lufe_flash_u32(&entry->lowest);
    if ((width == 1 ? (uint8_t)above : width == 2 ? (uint16_t)above : above) >
        lufe_flash_u32(&entry->range)) {
        return false;
    }
    if (place != NULL) {
        const uint8_t byte = (uint8_t)number;
        const uint16_t half = (uint16_t)number;
        lufe_copy_bytes(place, width == 1 ? (const void *)&byte : width == 2 ? (const void *)&half
                                                                             : (const void *)&number,
                        width);
    }
    return true;
}

/* Goes through the contents, and fills `tables` unless that is NULL. */
LUFE_CALLED bool lufe_take_tables(lufe_source_t *source, size_t start, uint8_t *tables)
{
    const lufe_entry_t *const end = lufe_entries + sizeof lufe_entries / sizeof *lufe_entries;
    source->next = start + LUFE_RECORD_START;
    for (const lufe_entry_t *entry = lufe_entries; entry != end; entry++) {
        const uint8_t width = lufe_flash_u8(&entry->width);
        const bool converts = width == LUFE_CONVERSION_WIDTH;
        size_t offset = (size_t)lufe_flash_u32(&entry->offset);
        for (size_t left = (size_t)lufe_flash_u32(&entry->count); left != 0; left--) {
            uint8_t *const place = tables != NULL ? tables + offset : NULL;
            if (!(converts ? lufe_take_conversion(source, lufe_flash_u32(&entry->range) / 2, place)
                           : lufe_take_number(source, entry, place))) {
                return false;
            }
            offset += converts ? sizeof(lufe_conversion_t) : width;
        }
    }
    return true;
}

LUFE_CALLED lufe_status_t lufe_check_update(lufe_source_t *source, size_t given)
{
    const lufe_status_t status =
        lufe_check_record(source, given, 'U', LUFE_SHAPE_ID, sizeof lufe_ram.arriving);
    return status != LUFE_TAKEN || lufe_take_tables(source, source->next, NULL) ? status : LUFE_DAMAGED;
}

/* Nothing changes until all the bytes have been checked. */
LUFE_CALLED lufe_status_t lufe_load_update(lufe_source_t *source, size_t given)
{
    const size_t start = source->next;
    const lufe_status_t status = lufe_check_update(source, given);
    if (status == LUFE_TAKEN && !lufe_take_tables(source, start, (uint8_t *)&lufe_ram.tables)) {
        return LUFE_DAMAGED; /* a storage that gave other bytes the second time */
    }
    return status;
}

LUFE_INLINE void lufe_revert(void)
{
    static const lufe_tables_t as_built LUFE_FLASH = LUFE_AS_BUILT;
    for (size_t i = 0; i < sizeof as_built; i++) {
        ((volatile uint8_t *)&lufe_ram.tables)[i] = lufe_flash_u8((const uint8_t *)&as_built + i);
    }
}

LUFE_INLINE const char *lufe_copy_hash(char *buffer)
{
    lufe_copy_bytes(buffer, lufe_hash, sizeof lufe_hash);
    buffer[sizeof lufe_hash] = '\0';
    return buffer;
}

#endif
