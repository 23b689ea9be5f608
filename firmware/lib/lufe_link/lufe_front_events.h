/* Triggered events on the line. See lufe_front.h. */
#include "lufe_front_samples.h"

static inline void lufe_front_new_session(lufe_link_t *link)
{
    forget_samples(link);
    link->event.count = 0;
    link->event.is_kept = false;
}

/* A host cannot tell which sample will complete an event, so the answer is kept for a repeat. */
static inline void lufe_front_take_frame(lufe_link_t *link)
{
    const uint32_t began = lufe_port_micros();
    if (push(link)) {
        if (link->complete) {
            link->event.result = lufe_front_answer(link);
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
