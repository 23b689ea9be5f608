/* A regressor on the line. See lufe_head.h. */
typedef lufe_estimate_t lufe_answer_t;

#define LUFE_REPLY_KIND 0x87
#define LUFE_ANSWER_ROW(values) model_estimate(values, NULL)
#define LUFE_PUT_ANSWER(put, answer) \
    put(lufe_bits((answer).value), 4), put(lufe_bits((answer).low), 4), \
        put(lufe_bits((answer).high), 4), put((answer).scaled, 4), put((answer).scaled_low, 4), \
        put((answer).scaled_high, 4), put((answer).flags, 1)

static inline uint32_t lufe_bits(float value)
{
    const union {
        float value;
        uint32_t bits;
    } both = {value};
    return both.bits;
}

/* A scaled integer, with its decimal point put back. */
static inline void lufe_type_scaled(int32_t scaled)
{
    uint8_t digits[10];
    int count = 0;
    if (scaled < 0)
        lufe_port_send('-');
    for (uint32_t rest = lufe_size(scaled); rest != 0; rest /= 10)
        digits[count++] = (uint8_t)(rest % 10);

    const int units = count == 0 && MODEL_DECIMALS < 0 ? 0 : MODEL_DECIMALS; /* that digit's place */
    for (int place = count > units ? count - 1 : units; place >= 0 || place >= units; place--) {
        if (place == units - 1)
            lufe_port_send('.');
        lufe_port_send((uint8_t)('0' + (place >= 0 && place < count ? digits[place] : 0)));
    }
}

static inline void lufe_type_answer(lufe_answer_t answer)
{
    const int32_t numbers[] = {answer.scaled, answer.scaled_low, answer.scaled_high};
    for (uint8_t i = 0; i < (MODEL_HAS_INTERVAL ? 3 : 1); i++) {
        if (i != 0)
            lufe_port_send(',');
        lufe_type_scaled(numbers[i]);
    }
}
