/* A queue of samples between one writer, such as an interrupt, and one reader. Neither side ever
 * waits or turns interrupts off: each moves its own end, which is a single byte.
 */
#ifndef LUFE_WINDOW_QUEUE_H
#define LUFE_WINDOW_QUEUE_H

#include "lufe_window.h"

#define LUFE_AFTER_LOSS 0x80u /* among a slot's flags */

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
LUFE_INLINE bool lufe_enqueue(lufe_queue_t *ends, lufe_slot_t *filled)
{
    const uint8_t next = lufe_next_slot(ends, ends->head);
    if (next == ends->tail) {
        const uint16_t lost = ends->lost;
        ends->lost = (uint16_t)(lost + (lost != UINT16_MAX));
        ends->marks = LUFE_AFTER_LOSS;
        return false;
    }
    filled->flags |= ends->marks;
    ends->marks = 0;
    LUFE_FENCE();
    ends->head = next;
    return true;
}

/* Stops at a complete window, or at the samples that arrive meanwhile, so that it always returns. */
LUFE_INLINE bool lufe_dequeue(lufe_queue_t *ends, lufe_slot_t *slots, lufe_state_t *state)
{
    const uint8_t head = ends->head;
    LUFE_FENCE();
    for (uint8_t tail = ends->tail; tail != head;) {
        lufe_slot_t *const slot = &slots[tail];
        if (slot->flags & LUFE_AFTER_LOSS) {
            slot->flags ^= LUFE_AFTER_LOSS;
            lufe_restart(state);
        }
        const bool complete = lufe_take(state, slot);
        LUFE_FENCE();
        ends->tail = tail = lufe_next_slot(ends, tail);
        if (complete) {
            return true;
        }
    }
    return false;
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
