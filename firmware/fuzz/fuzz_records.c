/* A libFuzzer harness for updates and for learnt state, with an updatable and adaptable model.
 * Run it with `python -m tests.link.fuzz`, which defines ANSWER(values) and LEARN(values, number).
 *
 * An input is a byte of options and then a record. Whatever is taken must be safe to answer and to
 * learn with, and whatever is refused must change nothing. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

enum { IS_UPDATE = 1, SEAL = 2, FROM_STORAGE = 4 };

static uint8_t storage[MODEL_UPDATE_SIZE + MODEL_STORE_SIZE], before[MODEL_UPDATE_SIZE];

static uint8_t read_storage(size_t address) { return storage[address]; }
static void write_storage(size_t address, uint8_t byte) { storage[address] = byte; }

/* Chance would never find a checksum, but an attacker can work it out. */
static void seal(uint8_t *record, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size - 4; i++) {
        crc ^= record[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0xEDB88320u;
    }
    for (int i = 0; i < 4; i++)
        record[size - 4 + i] = (uint8_t)(~crc >> 8 * i);
}

static lufe_status_t offer(uint8_t options, const uint8_t *record, size_t size)
{
    if (!(options & FROM_STORAGE))
        return options & IS_UPDATE ? model_update(record, size) : model_restore(record, size);
    memset(storage, options & 8 ? 1 : 0, sizeof storage);
    memcpy(storage + 1, record, size < sizeof storage - 1 ? size : sizeof storage - 1);
    return options & IS_UPDATE ? model_update_from(read_storage, 1) : model_recall(read_storage, 0);
}

static void use(const uint8_t *data, size_t size)
{
    static const float sizes[] = {0, 0.01f, -1, 9, 1e3f, -1e30f};
    for (size_t step = 0; step < 24; step++) {
        float values[MODEL_N_VALUES];
        for (size_t i = 0; i < MODEL_N_VALUES; i++)
            values[i] = sizes[data[(step * 7 + i) % size] % 6];
#ifdef MODEL_WINDOW
        if (!model_push(values))
            continue;
#endif
        const uint8_t byte = data[step % size];
        ANSWER(values);
        LEARN(values, step % 2 ? byte % 8 - 1 : (int32_t)((uint32_t)byte << 24));
        (void)byte;
    }
#if MODEL_TASK == LUFE_TASK_CLASSIFY
    char name[MODEL_LABEL_SIZE];
    for (int label = -1; label <= MODEL_N_CLASSES; label++)
        assert(model_class_named(model_label(label, name)) < MODEL_N_CLASSES);
#endif
    model_store(read_storage, write_storage, 0);
    assert(model_recall(read_storage, 0) == LUFE_TAKEN);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    uint8_t *record = memcpy(malloc(size - 1), data + 1, size - 1); /* exact, for ASan's sake */
    if ((data[0] & SEAL) && size > 5)
        seal(record, size - 1);
    model_revert();
    memcpy(before, model_update_space(), sizeof before);
    if (offer(data[0], record, size - 1) == LUFE_TAKEN)
        use(data, size);
    else
        assert(memcmp(before, model_update_space(), sizeof before) == 0);
    free(record);
    return 0;
}
