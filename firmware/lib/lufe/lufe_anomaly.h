/* The head of an anomaly detector: an alarm where the distance passes the threshold. */
#ifndef LUFE_ANOMALY_H
#define LUFE_ANOMALY_H

#include "lufe_model.h"

#ifdef LUFE_ADAPTS
/* lufe_normal.h gives it. It may shorten the distance, and returns the flags that still count. */
LUFE_INLINE uint8_t lufe_adapt(const lufe_input_t *input, uint8_t flags, lufe_anomaly_t *result);
#endif

/* `flags` are the conversion's. `scores` may be NULL. */
static lufe_anomaly_t lufe_answer(const lufe_input_t *input, uint8_t flags, int32_t *scores)
{
    lufe_anomaly_t result;
    LUFE_BASIS(basis, input);

    result.distance = (uint32_t)LUFE_SCORE(basis, 0);
    result.furthest = (uint16_t)LUFE_SCORE(basis, 1);
    result.flags = flags;
#ifdef LUFE_ADAPTS
    flags = lufe_adapt(input, flags, &result);
#endif
#ifdef LUFE_SATURATED_DISTANCE
    /* An input was taken at the end of its range, so the true distance may be any size. */
    if ((flags & LUFE_FLAG_SATURATED) && result.distance < LUFE_SATURATED_DISTANCE) {
        result.distance = LUFE_SATURATED_DISTANCE;
    }
#endif
    result.label = result.distance > LUFE_THRESHOLD;
    if (scores != NULL) {
        scores[0] = LUFE_SCORE(basis, 0);
        scores[1] = LUFE_SCORE(basis, 1);
    }
    return result;
}

/* `history` has a bit for each of the last 32 answers, the newest lowest. */
LUFE_INLINE bool lufe_persists(uint32_t *history, bool alarm, uint8_t n, uint8_t m)
{
    uint8_t count = 0;
    *history = *history << 1 | alarm;
    for (uint32_t rest = *history; m != 0 && rest != 0; m--, rest >>= 1) {
        count = (uint8_t)(count + (rest & 1));
    }
    return count >= n;
}

/* Copies one of `count` texts in flash, which stand `size` bytes apart. Any other index gives "". */
LUFE_INLINE const char *lufe_copy_name(const char *names, size_t size, int count, int index,
                                       char *buffer)
{
    const bool known = index >= 0 && index < count;
    for (size_t i = 0; i < size; i++) {
        buffer[i] = known ? (char)lufe_flash_u8(names + (size_t)index * size + i) : '\0';
    }
    return buffer;
}

#endif
