/* Checks a framed request and replies to it. */
#include "lufe_front.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Floats are used as they arrive, which needs a little-endian chip"
#endif

#define PROTOCOL_VERSION 1
#define HEADER_SIZE 3

static const char model_hash[] LUFE_FLASH = MODEL_HASH;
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
    if (token != link->session) /* a repeated greeting changes nothing */
        lufe_front_new_session(link);
    link->session = token;
    begin_reply(link, &crc, REPLY_WELCOME);
    put(&crc, PROTOCOL_VERSION, 1);
    for (uint8_t i = 0; i < sizeof model_hash - 1; i++)
        put(&crc, lufe_flash_u8(&model_hash[i]), 1);
    put(&crc, lufe_port_backlog(), 2);
    put(&crc, MODEL_N_VALUES, 2);
#ifdef LUFE_BUILD
    for (uint8_t i = 0; i < sizeof build; i++)
        put(&crc, lufe_flash_u8(&build[i]), 1);
#endif
    end_reply(&crc);
}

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
    else if ((kind & ~(WITH_DETAIL | RESTART)) == ASK_VALUES && body_size == 4 * MODEL_N_VALUES)
        lufe_front_take_frame(link);
    else
        refuse(link, UNKNOWN);
}
