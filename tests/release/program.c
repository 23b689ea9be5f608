/* An application written against release 0.1.0, which uses all that its manual documents.
 * It must build and print the same for good, so never edit it to suit a change.
 *
 * Each line of its input is 1 to restart a signal, or else 0, and then MODEL_N_VALUES numbers. */
#include <stdio.h>

#include "model.h"

static const int indices[] = MODEL_INDICES;
static const char *const value_names[] = MODEL_VALUE_NAMES;
static const char *const labels[] = MODEL_LABELS;

static void describe(void)
{
    char name[MODEL_LABEL_SIZE];
    printf("hash " MODEL_HASH " bits %d input size %d confidence %d\n", MODEL_BITS,
           (int)sizeof(model_input_t), MODEL_HAS_CONFIDENCE);
    printf("values %d inputs %d columns %d classes %d scores %d centres %d label size %d\n",
           MODEL_N_VALUES, MODEL_N_INPUTS, MODEL_N_COLUMNS, MODEL_N_CLASSES, MODEL_N_SCORES,
           MODEL_N_CENTRES, MODEL_LABEL_SIZE);
    printf("flags %u %u %u %u\n", LUFE_FLAG_SATURATED, LUFE_FLAG_MISSING, LUFE_FLAG_INFINITE,
           LUFE_FLAG_UNSURE);
    for (int i = 0; i < MODEL_N_VALUES; i++)
        printf("value %s at %d\n", value_names[i], indices[i]);
    for (int i = 0; i < MODEL_N_CLASSES; i++)
        printf("class %s %s\n", labels[i], model_label(i, name));
}

static void show_result(lufe_result_t result)
{
    printf(" (%d %d %d)", result.label, result.confidence, result.flags);
}

static void show_inputs(const model_input_t *q)
{
    for (int i = 0; i < MODEL_N_INPUTS; i++)
        printf(" %d", q[i]);
}

static void show_scores(const int32_t *scores, int count)
{
    for (int i = 0; i < count; i++)
        printf(" %ld", (long)scores[i]);
}

static int32_t whole(float value) { return value > -2e9f && value < 2e9f ? (int32_t)value : 0; }

static void from_inputs(const model_input_t *q)
{
    int32_t scores[MODEL_N_SCORES];
    show_inputs(q);
    printf(" -> %d", model_predict_q(q));
    show_result(model_classify_q(q));
    model_scores_q(q, 0, MODEL_N_SCORES, scores);
    show_scores(scores, MODEL_N_SCORES);
    model_scores_q(q, MODEL_N_SCORES - 1, 1, scores);
    show_scores(scores, 1);
    printf("\n");
}

static void from_values(const float *values)
{
    int32_t scores[MODEL_N_SCORES], readings[MODEL_N_INPUTS];
    model_input_t q[MODEL_N_INPUTS];

    printf("floats %d", model_predict(values));
    show_result(model_classify(values, NULL));
    show_result(model_classify(values, scores));
    show_scores(scores, MODEL_N_SCORES);
    printf(" quantize");
    model_quantize(values, q);
    show_inputs(q);
    printf("\nconvert %d:", model_convert(values, q));
    from_inputs(q);

    for (int i = 0; i < MODEL_N_INPUTS; i++)
        readings[i] = whole(values[i]);
    printf("integers %d %d:", model_predict_int(readings), model_convert_int(readings, q));
    show_inputs(q);
    printf("\n");
}

static float rows[500][MODEL_N_VALUES];
static int restarts[500];

#ifdef MODEL_WINDOW
static void run(int count)
{
    float features[MODEL_N_INPUTS];
    int32_t sample[MODEL_N_VALUES];
    model_input_t q[MODEL_N_INPUTS];

    printf("window %d hop %d\n", MODEL_WINDOW, MODEL_HOP);
    /* The first pass finds the state as the program began with it. */
    for (int pass = 0; pass < 3; pass++) {
        for (int row = 0; row < count; row++) {
            if (restarts[row])
                model_reset();
            for (int i = 0; i < MODEL_N_VALUES; i++)
                sample[i] = whole(rows[row][i]);
            bool complete = pass == 1 ? model_push_int(sample) : model_push(rows[row]);
            if (complete && pass == 2) {
                printf("window at %d, %d:", row, model_window_q(q));
                from_inputs(q);
            } else if (complete) {
                printf("%s at %d", pass ? "push_int" : "push", row);
                show_result(model_result());
                printf("\n");
            }
        }
        model_reset();
    }
    for (int i = 0; i < MODEL_N_INPUTS; i++)
        features[i] = 1000 * rows[i][0];
    from_values(features);
}
#else
static void run(int count)
{
    for (int row = 0; row < count; row++) {
        float wide[MODEL_N_COLUMNS] = {0};
        for (int i = 0; i < MODEL_N_VALUES; i++)
            wide[indices[i]] = rows[row][i];
        printf("row %d ", model_predict_row(wide));
        from_values(rows[row]);
    }
}
#endif

int main(void)
{
    int count = 0;
    for (; count < 500 && scanf("%d", &restarts[count]) == 1; count++)
        for (int i = 0; i < MODEL_N_VALUES; i++)
            if (scanf("%f", &rows[count][i]) != 1)
                return 1;
    describe();
    run(count);
    return 0;
}
