/* A sliding window on the line. See lufe_front.h. */
#include "lufe_front_samples.h"

static inline void lufe_front_new_session(lufe_link_t *link) { forget_samples(link); }

static inline void lufe_front_take_frame(lufe_link_t *link)
{
    const uint32_t began = lufe_port_micros();
    (void)push(link);
    if (age(link) >= OLDEST_REPEAT)
        refuse(link, OUT_OF_ORDER);
    else if (age(link) > 0 || !link->complete)
        acknowledge(link, REPLY_TAKEN);
    else
        answer(link, began);
}
