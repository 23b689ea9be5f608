/* A job that makes whichever call each row names. A row is an operation, a number, and values. */
#include "model.h"

enum { ANSWER, LEARN, PUT, NAME, FORGET, SAVE, RESTORE, STORE, RECALL, UPDATE, UPDATE_FROM, REVERT };

static uint8_t bytes[BUFFER_SIZE], storage[MODEL_STORE_SIZE + 3];
static int32_t writes_left;

static uint8_t read_bytes(size_t address) { return bytes[address]; }
static uint8_t read_storage(size_t address) { return storage[address]; }

/* The byte that is being written as the power fails is spoilt, and later ones are lost. */
static void write_storage(size_t address, uint8_t byte)
{
    if (writes_left >= 0) storage[address] = writes_left-- == 0 ? (uint8_t)(byte * 7 + address) : byte;
}

static int32_t operate(int32_t operation, int32_t number, const float *values, int32_t *fields)
{
    switch (operation) {
    case ANSWER:
    case LEARN: {
#ifdef MODEL_WINDOW
        if (!model_push(values)) return -1;
        if (operation == LEARN) return model_learn(TRUTH);
        const ANSWER_TYPE r = model_result();
#else
        if (operation == LEARN) return model_learn(values AND_TRUTH);
        const ANSWER_TYPE r = ANSWER_ROW(values, NULL);
#endif
        ANSWER_FIELDS;
        return 0;
    }
    case PUT:
        for (size_t i = 0; i < 4 * MODEL_N_VALUES && (size_t)number + i < sizeof bytes; i++)
            ((volatile uint8_t *)bytes)[(size_t)number + i] = ((const uint8_t *)values)[i];
        return 0;
#if MODEL_TASK == LUFE_TASK_CLASSIFY
    case NAME: return model_class_named((const char *)bytes);
#endif
    case FORGET: model_forget(); return 0;
    case SAVE: { /* the checksum stands for all the bytes */
        const uint8_t *end = model_save() + MODEL_SAVED_SIZE - 4;
        return (int32_t)((uint32_t)end[3] << 24 | (uint32_t)end[2] << 16 | (uint32_t)end[1] << 8 | end[0]);
    }
    case RESTORE: return model_restore(bytes, (size_t)number);
    case STORE: writes_left = number; model_store(read_storage, write_storage, 3); return 0;
    case RECALL: return model_recall(read_storage, 3);
#ifdef MODEL_UPDATE_SIZE
    case UPDATE: return model_update(bytes, (size_t)number);
    case UPDATE_FROM: return model_update_from(read_bytes, 0);
    case REVERT: model_revert(); return 0;
#endif
    }
    (void)read_bytes;
    return -2;
}

static int32_t step(const float *row)
{
    static int32_t fields[N_FIELDS];
    int32_t words[2];
    for (size_t i = 0; i < sizeof words; i++) ((volatile uint8_t *)words)[i] = ((const uint8_t *)row)[i];
    for (size_t i = 0; i < N_FIELDS; i++) ((volatile int32_t *)fields)[i] = 0;
    const int32_t result = operate(words[0], words[1], row + 2, fields);
    port_write(fields, sizeof fields);
    return result;
}
