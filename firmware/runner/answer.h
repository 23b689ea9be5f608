/* A job that shows all of a model's working: it writes the confidence, the flags, the inputs and
 * the scores, and returns the class, or -1 for a sample that completes no window. */
#include "model.h"

static int answer(const float *values)
{
    static model_input_t inputs[MODEL_N_INPUTS];
    static int32_t scores[MODEL_N_SCORES], words[2 + MODEL_N_INPUTS];
    lufe_result_t result = {0, 0, 0};
#ifdef MODEL_WINDOW
    const bool answered = model_push(values);
    if (answered) {
        result = model_result();
        model_window_q(inputs);
        model_scores_q(inputs, 0, MODEL_N_SCORES, scores);
    }
#else
    const bool answered = true;
    result = model_classify(values, scores);
    model_quantize(values, inputs);
#endif
    words[0] = result.confidence;
    words[1] = result.flags;
    for (size_t i = 0; i < MODEL_N_INPUTS; i++) words[2 + i] = inputs[i];
    port_write(words, sizeof words);
    port_write(scores, sizeof scores);
    return answered ? result.label : -1;
}
