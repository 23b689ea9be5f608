/* A job that shows all of a model's working. For each answer it writes ANSWER_MARK, the fields,
 * the inputs and the scores. It returns whether there was one.
 *
 * The host defines that, ANSWER_TYPE, ANSWER_ROW(values, scores) and ANSWER_FIELDS(result). */
#include "model.h"

static int answer(const float *values)
{
    static model_input_t inputs[MODEL_N_INPUTS];
    static int32_t scores[MODEL_N_SCORES];
    static ANSWER_TYPE result;
#ifdef MODEL_WINDOW
    if (!model_push(values)) return 0;
    result = model_result();
    model_window_q(inputs);
    model_scores_q(inputs, 0, MODEL_N_SCORES, scores);
#else
    result = ANSWER_ROW(values, scores);
    model_quantize(values, inputs);
#endif
    const int32_t fields[] = {ANSWER_MARK, ANSWER_FIELDS(result)};
    port_write(fields, sizeof fields);
    for (size_t i = 0; i < MODEL_N_INPUTS; i++) {
        const int32_t word = inputs[i];
        port_write(&word, sizeof word);
    }
    port_write(scores, sizeof scores);
    return 1;
}
