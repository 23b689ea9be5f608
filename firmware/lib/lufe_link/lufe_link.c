/* Tells frames from typed text. This runs for every byte, so it does as little as it can. */
#include "lufe_modes.h"

static void store(lufe_link_t *link, uint8_t byte)
{
    if (link->length < LUFE_FRAME_ROOM)
        lufe_link_frame(link)[link->length] = link->escaped ? byte ^ 0x80 : byte;
    if (link->length <= LUFE_FRAME_ROOM)
        link->length++;
    link->escaped = false;
}

static void begin_again(lufe_link_t *link, bool in_frame)
{
    lufe_text_discard(&link->line);
    link->length = 0;
    link->escaped = false;
    link->in_frame = in_frame;
}

void lufe_link_receive(lufe_link_t *link, uint8_t byte)
{
    if (byte == LUFE_FRAME_START) {
        begin_again(link, true);
    } else if (byte == LUFE_FRAME_END) {
        lufe_request_answer(link); /* with its start lost, a frame is empty and so refused */
        begin_again(link, false);
    } else if (!link->in_frame) {
        lufe_text_receive(link, byte);
    } else if (byte == '\r' || byte == '\n') {
        begin_again(link, false); /* hosts escape these, so a person has taken over */
    } else if (byte == LUFE_FRAME_ESCAPE) {
        link->escaped = true;
    } else {
        store(link, byte);
    }
}
