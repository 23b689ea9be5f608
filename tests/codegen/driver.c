/* Calls every entry point of a model on rows from standard input, and prints the results.
 * The argument says what rows hold: f for floats, i for readings, q for made-up inputs. */
#include <stdio.h>

#include "model.h"

static void print_answer(lufe_result_t result, const model_input_t *q)
{
    static int32_t scores[MODEL_N_SCORES];
    printf("%d %d %d", result.label, result.confidence, result.flags);
    for (int i = 0; i < MODEL_N_INPUTS; i++) {
        printf(" %d", q[i]);
    }
    model_scores_q(q, 0, UINT16_MAX, scores);
    for (int i = 0; i < MODEL_N_SCORES; i++) {
        printf(" %ld", (long)scores[i]);
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    const char mode = argc > 1 ? argv[1][0] : 'f';
    union {
        float floats[MODEL_N_VALUES];
        int32_t readings[MODEL_N_VALUES];
    } row;
    model_input_t q[MODEL_N_INPUTS];

    while (fread(&row, sizeof row, 1, stdin) == 1) {
        lufe_result_t result;
#ifdef MODEL_WINDOW
        if (!(mode == 'f' ? model_push(row.floats) : model_push_int(row.readings))) {
            continue;
        }
        model_window_q(q);
        result = model_result();
#else
        if (mode == 'f') {
            static const long indices[] = MODEL_INDICES;
            float full[MODEL_N_COLUMNS] = {0};
            int32_t scores[MODEL_N_SCORES], last;
            for (int i = 0; i < MODEL_N_INPUTS; i++) {
                full[indices[i]] = row.floats[i];
            }
            model_quantize(row.floats, q);
            model_scores_q(q, MODEL_N_SCORES - 1, 1, &last);
            result = model_classify(row.floats, scores);
            if (model_predict(row.floats) != result.label ||
                model_predict_row(full) != result.label || scores[MODEL_N_SCORES - 1] != last) {
                return 1;
            }
        } else if (mode == 'i') {
            const uint8_t flags = model_convert_int(row.readings, q);
            result = model_classify_q(q);
            result.flags |= flags;
            if (model_predict_int(row.readings) != result.label) {
                return 2;
            }
        } else {
            for (int i = 0; i < MODEL_N_INPUTS; i++) {
                q[i] = (model_input_t)row.readings[i];
            }
            result = model_classify_q(q);
        }
#endif
        if (model_predict_q(q) != result.label) {
            return 3;
        }
        print_answer(result, q);
    }
    return 0;
}
