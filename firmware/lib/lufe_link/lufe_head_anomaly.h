/* An anomaly detector on the line. See lufe_head.h. */
typedef lufe_anomaly_t lufe_answer_t;

#define LUFE_REPLY_KIND 0x86
#define LUFE_ANSWER_ROW(values) model_detect(values, NULL)
#define LUFE_PUT_ANSWER(put, answer) \
    put((answer).label, 1), put((answer).flags, 1), put((answer).furthest, 2), \
        put((answer).distance, 4)

static inline void lufe_type_answer(lufe_answer_t answer)
{
    char name[MODEL_LABEL_SIZE];
    for (const char *next = model_label(answer.label, name); *next != '\0'; next++)
        lufe_port_send((uint8_t)*next);
}
