/* The kinds of frame, and how to send one. Replies are sent as they are made, never stored. */
#ifndef LUFE_REPLY_H
#define LUFE_REPLY_H

#include "lufe_head.h"

#define CHECKSUM_SIZE 4

#define SCORES_AT_ONCE 8 /* bounds the stack; an RBF model repeats its kernel for each batch */

enum { ASK_HELLO = 0x01, ASK_PING = 0x02, ASK_VALUES = 0x04 };
enum { ASK_LEARNT = 0x08, ASK_PIECE, ASK_END, REPLY_LEARNT = 0x89, REPLY_VERDICT };
enum { WITH_DETAIL = 0x01, RESTART = 0x02 }; /* added to ASK_VALUES */
enum { REPLY_WELCOME = 0x81, REPLY_PONG, REPLY_TAKEN = 0x84, REPLY_REFUSED, REPLY_EVENT = 0x88 };
enum { DAMAGED = 1, NO_SESSION, OUT_OF_ORDER, UNKNOWN }; /* the reasons to refuse */

/* The front gives these two. See lufe_front.h. */
static inline lufe_answer_t lufe_front_answer(lufe_link_t *link);
static inline void lufe_front_inputs(lufe_link_t *link, model_input_t *q);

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

static inline void acknowledge(lufe_link_t *link, uint8_t kind)
{
    uint32_t crc;
    begin_reply(link, &crc, kind);
    end_reply(&crc);
}

static inline void refuse(lufe_link_t *link, uint8_t reason)
{
    uint32_t crc;
    begin_reply(link, &crc, REPLY_REFUSED);
    put(&crc, reason, 1);
    end_reply(&crc);
}

/* Not inlined, so that its buffers and those of the answer never share the stack. */
LUFE_CALLED void put_detail(lufe_link_t *link, uint32_t *crc)
{
    model_input_t q[MODEL_N_INPUTS];
    int32_t scores[MODEL_N_SCORES < SCORES_AT_ONCE ? MODEL_N_SCORES : SCORES_AT_ONCE];
    lufe_front_inputs(link, q);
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

static inline void answer(lufe_link_t *link, uint32_t began)
{
    const lufe_answer_t result = lufe_front_answer(link);
    uint32_t micros = lufe_port_micros() - began;
    uint32_t crc;
    begin_reply(link, &crc, LUFE_REPLY_KIND);
    end_with_answer(link, &crc, &result, micros, true);
}

#endif
