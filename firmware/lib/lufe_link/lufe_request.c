/* Checks a framed request and replies to it. */
#include "lufe_front.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Floats are used as they arrive, which needs a little-endian chip"
#endif

#define PROTOCOL_VERSION 1
#define HEADER_SIZE 3

#ifdef MODEL_UPDATE_SIZE
#define TAKES_UPDATES 1
#else
#define TAKES_UPDATES 0
static const char model_hash[] LUFE_FLASH = MODEL_HASH;
#endif
#ifdef MODEL_STORE_SIZE
#define LEARNS 2
#else
#define LEARNS 0
#endif
#ifdef LUFE_BUILD
static const char build[] LUFE_FLASH = LUFE_BUILD; /* "board/core", from name_build.py */
#endif

static uint32_t read_u32(const uint8_t *bytes)
{
    uint32_t value = 0;
    for (uint8_t i = 4; i-- > 0;)
        value = value << 8 | bytes[i];
    return value;
}

static void welcome(lufe_link_t *link, uint32_t token)
{
    uint32_t crc;
    lufe_settle(link);
#if LUFE_LINK_STORAGE
    link->record.status = LUFE_DAMAGED; /* for an END with nothing before it */
#endif
    if (token != link->session) /* a repeated greeting changes nothing */
        lufe_front_new_session(link);
    link->session = token;
    begin_reply(link, &crc, REPLY_WELCOME);
    put(&crc, PROTOCOL_VERSION, 1);
#if TAKES_UPDATES
    char hash[sizeof MODEL_HASH];
    for (const char *letter = model_current_hash(hash); *letter != '\0'; letter++)
        put(&crc, (uint8_t)*letter, 1);
#else
    for (uint8_t i = 0; i < sizeof model_hash - 1; i++)
        put(&crc, lufe_flash_u8(&model_hash[i]), 1);
#endif
    put(&crc, lufe_port_backlog(), 2);
    put(&crc, MODEL_N_VALUES, 2);
#ifdef LUFE_BUILD
    for (uint8_t i = 0; i < sizeof build; i++)
        put(&crc, lufe_flash_u8(&build[i]), 1);
#elif LUFE_LINK_STORAGE
    put(&crc, 0, 1);
#endif
#if LUFE_LINK_STORAGE
    put(&crc, TAKES_UPDATES | LEARNS, 1);
#endif
    end_reply(&crc);
}

#if LUFE_LINK_STORAGE
/* Returns whether it was a request about a record. */
LUFE_CALLED bool serve_record(lufe_link_t *link, uint8_t kind, const uint8_t *body, uint16_t size)
{
    uint32_t crc;
    if (kind == ASK_PIECE && size >= 5) {
        lufe_record_piece(link, body[0], read_u32(body + 1), body + 5, size - 5u);
        begin_reply(link, &crc, REPLY_TAKEN);
    } else if (kind == ASK_END && size == 4) {
        lufe_record_end(link, read_u32(body));
        begin_reply(link, &crc, REPLY_VERDICT);
        put(&crc, link->record.status, 1);
        put(&crc, link->record.lasts, 1);
#if LEARNS
    } else if (kind == ASK_LEARNT && size == 0) {
        lufe_settle(link);
        const uint8_t *const saved = model_save();
        begin_reply(link, &crc, REPLY_LEARNT);
        for (size_t i = 0; i < MODEL_SAVED_SIZE; i++)
            put(&crc, saved[i], 1);
#endif
    } else {
        lufe_settle(link);
        return false;
    }
    end_reply(&crc);
    return true;
}
#endif

/* The checksum starts from the session's token, so no other session's frame can pass. */
static bool is_intact(const uint8_t *frame, uint16_t length, uint32_t session)
{
    uint32_t crc = ~session;
    if (length < HEADER_SIZE + CHECKSUM_SIZE || length > LUFE_FRAME_ROOM)
        return false;
    for (; length > CHECKSUM_SIZE; length--)
        crc = crc_add(crc, *frame++);
    return ~crc == read_u32(frame);
}

void lufe_request_answer(lufe_link_t *link)
{
    const uint8_t *frame = lufe_link_frame(link);
    uint8_t kind = frame[0];
    bool intact = is_intact(frame, link->length, kind == ASK_HELLO ? 0 : link->session);
    uint16_t body_size = (uint16_t)(link->length - HEADER_SIZE - CHECKSUM_SIZE);

    if (intact && kind == ASK_HELLO && body_size >= 4)
        welcome(link, read_u32(frame + HEADER_SIZE));
    else if (link->session == 0)
        refuse(link, NO_SESSION);
    else if (!intact)
        refuse(link, DAMAGED);
    else if (kind == ASK_PING)
        acknowledge(link, REPLY_PONG);
#if LUFE_LINK_STORAGE
    else if (serve_record(link, kind, frame + HEADER_SIZE, body_size))
        return;
#endif
    else if ((kind & ~(WITH_DETAIL | RESTART)) == ASK_VALUES && body_size == 4 * MODEL_N_VALUES)
        lufe_front_take_frame(link);
    else
        refuse(link, UNKNOWN);
}
