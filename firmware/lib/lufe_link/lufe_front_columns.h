/* A table's rows on the line: each is answered by itself. See lufe_front.h. */

static inline lufe_answer_t lufe_front_answer(lufe_link_t *link)
{
    return LUFE_ANSWER_ROW(lufe_link_values(link));
}

static inline void lufe_front_inputs(lufe_link_t *link, model_input_t *q)
{
    model_quantize(lufe_link_values(link), q);
}

static inline void lufe_front_new_session(lufe_link_t *link) { (void)link; }

static inline void lufe_front_take_frame(lufe_link_t *link) { answer(link, lufe_port_micros()); }

static inline bool lufe_front_take_line(lufe_link_t *link)
{
    (void)link;
    return true;
}

static inline void lufe_front_blank_line(lufe_link_t *link) { (void)link; }
