/* What lufe_link.c hands its bytes on to. Not for the main program. */
#ifndef LUFE_MODES_H
#define LUFE_MODES_H

#include "lufe_base.h"
#include "lufe_link.h"

#define LUFE_FRAME_START 0xF5 /* none of the three occurs in UTF-8 text */
#define LUFE_FRAME_END 0xF6
#define LUFE_FRAME_ESCAPE 0xF7 /* the next byte has its top bit flipped */

static inline uint8_t *lufe_link_frame(lufe_link_t *link) { return link->buffer.bytes + 1; }
static inline float *lufe_link_values(lufe_link_t *link) { return link->buffer.values + 1; }
#define LUFE_FRAME_ROOM (4 * (LUFE_LINK_ROOM + 2) - 1)

/* Replies to the link->length bytes at lufe_link_frame, which may be anything. */
void lufe_request_answer(lufe_link_t *link);

/* Records, from lufe_storage.c. One arrives in the model's own RAM, so the model must be settled
 * before it is used: that gives up any unfinished record, and loads what was last taken. */
#if LUFE_LINK_STORAGE
void lufe_settle(lufe_link_t *link);
void lufe_record_piece(lufe_link_t *link, uint8_t kind, uint32_t offset, const uint8_t *bytes,
                       size_t count);
void lufe_record_end(lufe_link_t *link, uint32_t size);
#else
#define lufe_settle(link) ((void)0)
#endif

/* Takes one typed character, and replies at the end of a line. */
void lufe_text_receive(lufe_link_t *link, uint8_t character);
void lufe_text_discard(lufe_line_t *line);

#endif
