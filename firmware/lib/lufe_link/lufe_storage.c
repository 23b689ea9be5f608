/* Takes updates and learnt state from a host, and keeps them through a reset. */
#include "lufe_modes.h"

#if LUFE_LINK_STORAGE

#ifdef MODEL_UPDATE_SIZE
/* A storage outlasts flashing, and an update that was meant for earlier firmware must not. */
static const char built_hash[] LUFE_FLASH = MODEL_HASH;

static void load_update(void)
{
    bool is_ours = true;
    for (uint8_t i = 0; i < LUFE_LINK_TAG_SIZE; i++)
        is_ours &= lufe_port_read(MODEL_UPDATE_SIZE + i) == lufe_flash_u8(&built_hash[i]);
    if (!is_ours || model_update_from(lufe_port_read, 0) != LUFE_TAKEN)
        model_revert();
}

static void store_update(const uint8_t *bytes)
{
    for (size_t i = 0; i < MODEL_UPDATE_SIZE; i++)
        lufe_port_write(i, bytes[i]);
    for (uint8_t i = 0; i < LUFE_LINK_TAG_SIZE; i++)
        lufe_port_write(MODEL_UPDATE_SIZE + i, lufe_flash_u8(&built_hash[i]));
    load_update();
}
#endif

void lufe_settle(lufe_link_t *link)
{
    if (link->is_settled)
        return;
    link->is_settled = true;
    link->record.bytes = NULL;
#ifdef MODEL_UPDATE_SIZE
    load_update();
#endif
#ifdef MODEL_STORE_SIZE
    (void)model_recall(lufe_port_read, LUFE_LINK_LEARNT_AT);
#endif
}

static void begin_record(lufe_link_t *link, uint8_t kind)
{
    lufe_settle(link);
    link->record.kind = kind;
    link->record.status = LUFE_MISMATCHED; /* if this model takes no such record */
#ifdef MODEL_UPDATE_SIZE
    if (kind == 'U') {
        link->record.bytes = model_update_space();
        link->record.room = MODEL_UPDATE_SIZE;
    }
#endif
#ifdef MODEL_STORE_SIZE
    if (kind == 'L') {
        /* What the model was built with is nowhere else, and is about to be written over. */
        if (model_recall(lufe_port_read, LUFE_LINK_LEARNT_AT) != LUFE_TAKEN)
            model_store(lufe_port_read, lufe_port_write, LUFE_LINK_LEARNT_AT);
        link->record.bytes = (uint8_t *)(uintptr_t)model_save();
        link->record.room = MODEL_SAVED_SIZE;
    }
#endif
    link->is_settled = link->record.bytes == NULL;
}

void lufe_record_piece(lufe_link_t *link, uint8_t kind, uint32_t offset, const uint8_t *bytes,
                       size_t count)
{
    if (link->record.bytes == NULL || kind != link->record.kind)
        begin_record(link, kind);
    for (; link->record.bytes != NULL && count != 0 && offset < link->record.room; count--)
        link->record.bytes[offset++] = *bytes++;
}

void lufe_record_end(lufe_link_t *link, uint32_t size)
{
    const uint8_t *const bytes = link->record.bytes;
    /* Any other size is refused from the header, which every room can hold. */
    const size_t given = link->record.room - (size != link->record.room);
    if (bytes == NULL)
        return;
#ifdef MODEL_UPDATE_SIZE
    if (link->record.kind == 'U') {
        link->record.status = (uint8_t)model_check_update(bytes, given);
        if (link->record.status == LUFE_TAKEN)
            store_update(bytes);
    }
#endif
#ifdef MODEL_STORE_SIZE
    if (link->record.kind == 'L')
        link->record.status = (uint8_t)model_restore(bytes, given);
    if (link->record.status == LUFE_TAKEN) /* an update brings its own learnt state */
        model_store(lufe_port_read, lufe_port_write, LUFE_LINK_LEARNT_AT);
#endif
    link->record.lasts = link->record.status == LUFE_TAKEN && lufe_port_commit();
    lufe_settle(link);
}

#endif
