/* Checks a framed request and replies to it. Replies are sent as they are made, never stored. */
#include "lufe_head.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Floats are used as they arrive, which needs a little-endian chip"
#endif

#define PROTOCOL_VERSION 1
#define HEADER_SIZE 3
#define CHECKSUM_SIZE 4
#define OLDEST_REPEAT 0x8000u /* samples ago; a number further back lies ahead */
#define SCORES_AT_ONCE 8 /* bounds the stack; an RBF model repeats its kernel for each batch */

enum { ASK_HELLO = 0x01, ASK_PING = 0x02, ASK_VALUES = 0x04 };
enum { WITH_DETAIL = 0x01, RESTART = 0x02 }; /* added to ASK_VALUES */
enum { REPLY_WELCOME = 0x81, REPLY_PONG, REPLY_TAKEN = 0x84, REPLY_REFUSED, REPLY_EVENT = 0x88 };
enum { DAMAGED = 1, NO_SESSION, OUT_OF_ORDER, UNKNOWN }; /* the reasons to refuse */

static const char model_hash[] LUFE_FLASH = MODEL_HASH;
#ifdef LUFE_BUILD
static const char build[] LUFE_FLASH = LUFE_BUILD; /* "board/core", from name_build.py */
#endif

/* CRC-32's usual table of 256 is linear, so an entry is the XOR of those for its two nibbles. */
static const uint32_t crc_low[16] LUFE_FLASH = {
    0x00000000, 0x77073096, 0xEE0E612C, 0x990951BA, 0x076DC419, 0x706AF48F, 0xE963A535, 0x9E6495A3,
    0x0EDB8832, 0x79DCB8A4, 0xE0D5E91E, 0x97D2D988, 0x09B64C2B, 0x7EB17CBD, 0xE7B82D07, 0x90BF1D91};
static const uint32_t crc_high[16] LUFE_FLASH = {
    0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4, 0x4DB26158, 0x5005713C,
    0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C, 0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};

/* The running value is kept inverted. */
static uint32_t crc_add(uint32_t crc, uint8_t byte)
{
    byte ^= (uint8_t)crc;
    return crc >> 8 ^ lufe_flash_u32(&crc_low[byte & 15]) ^ lufe_flash_u32(&crc_high[byte >> 4]);
}

static uint32_t read_u32(const uint8_t *bytes)
{
    uint32_t value = 0;
    for (uint8_t i = 4; i-- > 0;)
        value = value << 8 | bytes[i];
    return value;
}

static uint16_t sequence_of(lufe_link_t *link)
{
    const uint8_t *frame = lufe_link_frame(link);
    return (uint16_t)((uint16_t)frame[2] << 8 | frame[1]);
}

/* Sends the low `size` bytes of a value, least first, and adds them to the checksum. */
static void put(uint32_t *crc, uint32_t value, uint8_t size)
{
    for (; size > 0; size--, value >>= 8) {
        uint8_t byte = (uint8_t)value;
        *crc = crc_add(*crc, byte);
        if (byte >= LUFE_FRAME_START && byte <= LUFE_FRAME_ESCAPE) {
            lufe_port_send(LUFE_FRAME_ESCAPE);
            byte ^= 0x80;
        }
        lufe_port_send(byte);
    }
}

static void begin_reply(lufe_link_t *link, uint32_t *crc, uint8_t kind)
{
    *crc = ~link->session;
    lufe_port_send(LUFE_FRAME_START);
    put(crc, kind, 1);
    put(crc, sequence_of(link), 2);
}

static void end_reply(uint32_t *crc)
{
    put(crc, ~*crc, CHECKSUM_SIZE);
    lufe_port_send(LUFE_FRAME_END);
}

static void acknowledge(lufe_link_t *link, uint8_t kind)
{
    uint32_t crc;
    begin_reply(link, &crc, kind);
    end_reply(&crc);
}

static void refuse(lufe_link_t *link, uint8_t reason)
{
    uint32_t crc;
    begin_reply(link, &crc, REPLY_REFUSED);
    put(&crc, reason, 1);
    end_reply(&crc);
}

static void welcome(lufe_link_t *link, uint32_t token)
{
    uint32_t crc;
#ifdef MODEL_WINDOW
    if (token != link->session) { /* a repeated greeting changes nothing */
        model_reset();
        link->next = 0;
        link->complete = false;
#ifdef MODEL_EVENTS
        link->event.count = 0;
        link->event.is_kept = false;
#endif
    }
#endif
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

/* Not inlined, so that its buffers and those of the answer never share the stack. */
LUFE_CALLED void put_detail(lufe_link_t *link, uint32_t *crc)
{
    model_input_t q[MODEL_N_INPUTS];
    int32_t scores[MODEL_N_SCORES < SCORES_AT_ONCE ? MODEL_N_SCORES : SCORES_AT_ONCE];
#ifdef MODEL_WINDOW
    (void)link;
    (void)model_window_q(q);
#else
    model_quantize(lufe_link_values(link), q);
#endif
    for (uint16_t i = 0; i < MODEL_N_INPUTS; i++)
        put(crc, (uint32_t)q[i], 2);
    for (uint16_t i = 0; i < MODEL_N_SCORES; i++) {
        uint16_t left = (uint16_t)(MODEL_N_SCORES - i);
        if (i % SCORES_AT_ONCE == 0)
            model_scores_q(q, i, left < SCORES_AT_ONCE ? left : SCORES_AT_ONCE, scores);
        put(crc, (uint32_t)scores[i % SCORES_AT_ONCE], 4);
    }
}

/* Ends a reply whose checksum so far is `crc`. */
LUFE_INLINE void end_with_answer(lufe_link_t *link, uint32_t *crc, const lufe_answer_t *result,
                                 uint32_t micros, bool has_detail)
{
#define PUT(value, size) put(crc, (uint32_t)(value), size)
    LUFE_PUT_ANSWER(PUT, *result);
    put(crc, micros, 4);
    if (has_detail && (lufe_link_frame(link)[0] & WITH_DETAIL))
        put_detail(link, crc);
    end_reply(crc);
}

#ifdef MODEL_WINDOW
/* Pushes the sample if it is the next one due. A repeated one is not pushed again. */
LUFE_INLINE bool push(lufe_link_t *link)
{
    if (sequence_of(link) != link->next)
        return false;
    if (lufe_link_frame(link)[0] & RESTART)
        model_reset();
    link->complete = model_push(lufe_link_values(link));
    link->next++;
    return true;
}

/* How many samples have been pushed since this one. */
LUFE_INLINE uint16_t age(lufe_link_t *link)
{
    return (uint16_t)(link->next - 1 - sequence_of(link));
}
#endif

#ifdef MODEL_EVENTS
/* A host cannot tell which sample will complete an event, so the answer is kept for a repeat. */
static void take_values(lufe_link_t *link)
{
    const uint32_t began = lufe_port_micros();
    if (push(link)) {
        if (link->complete) {
            link->event.result = lufe_link_answer(link);
            link->event.micros = lufe_port_micros() - began;
            link->event.count++;
            link->event.sequence = sequence_of(link);
            link->event.is_kept = true;
        } else if ((uint16_t)(sequence_of(link) - link->event.sequence) >= OLDEST_REPEAT) {
            link->event.is_kept = false; /* before its number comes round again */
        }
    }
    if (age(link) >= OLDEST_REPEAT) {
        refuse(link, OUT_OF_ORDER);
    } else if (link->event.is_kept && sequence_of(link) == link->event.sequence) {
        uint32_t crc;
        begin_reply(link, &crc, REPLY_EVENT);
        put(&crc, link->event.count, 2);
        end_with_answer(link, &crc, &link->event.result, link->event.micros, age(link) == 0);
    } else {
        acknowledge(link, REPLY_TAKEN);
    }
}
#else
static void answer(lufe_link_t *link, uint32_t began)
{
    const lufe_answer_t result = lufe_link_answer(link);
    uint32_t micros = lufe_port_micros() - began;
    uint32_t crc;
    begin_reply(link, &crc, LUFE_REPLY_KIND);
    end_with_answer(link, &crc, &result, micros, true);
}

static void take_values(lufe_link_t *link)
{
    uint32_t began = lufe_port_micros();
#ifdef MODEL_WINDOW
    (void)push(link);
    if (age(link) >= OLDEST_REPEAT)
        refuse(link, OUT_OF_ORDER);
    else if (age(link) > 0 || !link->complete)
        acknowledge(link, REPLY_TAKEN);
    else
#endif
        answer(link, began);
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
    else if ((kind & ~(WITH_DETAIL | RESTART)) == ASK_VALUES && body_size == 4 * MODEL_N_VALUES)
        take_values(link);
    else
        refuse(link, UNKNOWN);
}
