/* What the fronts that are pushed one sample at a time share. See lufe_front.h. */

#define OLDEST_REPEAT 0x8000u /* samples ago; a number further back lies ahead */

static inline lufe_answer_t lufe_front_answer(lufe_link_t *link)
{
    (void)link;
    return model_result();
}

static inline void lufe_front_inputs(lufe_link_t *link, model_input_t *q)
{
    (void)link;
    (void)model_window_q(q);
}

static inline bool lufe_front_take_line(lufe_link_t *link)
{
    if (link->session != 0) { /* a host's samples and a person's never share a window */
        link->session = 0;
        model_reset();
    }
    return model_push(lufe_link_values(link));
}

/* It ends a recording, as it does in a file. */
static inline void lufe_front_blank_line(lufe_link_t *link)
{
    if (link->session == 0)
        model_reset();
}

LUFE_INLINE void forget_samples(lufe_link_t *link)
{
    model_reset();
    link->next = 0;
    link->complete = false;
}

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
