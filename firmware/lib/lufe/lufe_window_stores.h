/* What a signal model's tables and its own steps are written in terms of.
 *
 * A store is an array of pieces, the newest first. Samples are added to the first piece, and a cut
 * begins another wherever a feature starts or stops reading. So a sample is added once, however many
 * features and windows it belongs to.
 */
#ifndef LUFE_WINDOW_STORES_H
#define LUFE_WINDOW_STORES_H

#include "lufe_base.h"

#if SIZE_MAX > UINT16_MAX
typedef uint32_t lufe_size_t;
#define lufe_flash_size lufe_flash_u32
#else
typedef uint16_t lufe_size_t;
#define lufe_flash_size lufe_flash_u16
#endif

/* A model's cuts are listed by their phase, and end with one at LUFE_NO_PHASE. */
typedef struct {
    uint16_t phase;                  /* the cut comes before the sample that has it */
    lufe_size_t offset, size, piece; /* in bytes: the array's place and size, and one piece's */
} lufe_cut_t;

#define LUFE_NO_PHASE 0xffffu
#define LUFE_STORE(array) (((lufe_stores_t *)0)->array)
#define LUFE_CUT(phase, array, items) \
    {phase, offsetof(lufe_stores_t, array), sizeof LUFE_STORE(array), (items) * sizeof *LUFE_STORE(array)}

/* A ring holds a track's last samples. Its length is a power of two, and `now` counts them all. */
#define LUFE_PAST(ring, now) (ring)[(uint8_t)(now) & (sizeof(ring) / sizeof *(ring) - 1)]

/* Volatile keeps the compiler from calling memset and memcpy, which a bare target may not have. */
LUFE_INLINE void lufe_clear(void *object, size_t size)
{
    volatile uint8_t *byte = (volatile uint8_t *)object;
    do {
        *byte++ = 0;
    } while (--size != 0);
}

LUFE_INLINE void lufe_copy(int16_t *to, const volatile int16_t *from, uint8_t n)
{
    do {
        *to++ = *from++;
    } while (--n != 0);
}

#endif
