/* A queue between one writer, such as an interrupt, and one reader. Neither side ever waits or turns
 * interrupts off: each moves its own end, which is a single byte.
 */
#ifndef LUFE_QUEUE_H
#define LUFE_QUEUE_H

#include "lufe_base.h"
#include "lufe_window_types.h"

/* Keeps work on a slot on its own side of the move of an end, on a second core too. */
#if defined(__AVR__)
#define LUFE_FENCE() __asm__ volatile("" ::: "memory")
#elif defined(__GNUC__)
#define LUFE_FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#else
#define LUFE_FENCE() lufe_fence()
static void lufe_nothing(void) {}
static void (*const volatile lufe_fence)(void) = lufe_nothing; /* a call that cannot be seen into */
#endif

LUFE_INLINE uint8_t lufe_next_slot(const lufe_queue_t *ends, uint8_t slot)
{
    return ++slot == ends->length ? 0 : slot;
}

/* The slot at the head is always free. This hands it over, once filled, if another is free too. */
LUFE_INLINE bool lufe_hand_over(lufe_queue_t *ends)
{
    const uint8_t next = lufe_next_slot(ends, ends->head);
    if (next == ends->tail) {
        const uint16_t lost = ends->lost;
        ends->lost = (uint16_t)(lost + (lost != UINT16_MAX));
        return false;
    }
    LUFE_FENCE();
    ends->head = next;
    return true;
}

/* An 8-bit chip reads the count in halves, between which the writer may change it. */
LUFE_INLINE uint16_t lufe_lost(const lufe_queue_t *ends)
{
    uint16_t lost;
    do {
        lost = ends->lost;
    } while (lost != ends->lost);
    return lost;
}

#endif
