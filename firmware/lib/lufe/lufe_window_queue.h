/* A queue of a signal's samples, in which no window reaches across one that was lost. */
#ifndef LUFE_WINDOW_QUEUE_H
#define LUFE_WINDOW_QUEUE_H

#include "lufe_queue.h"
#include "lufe_window.h"

#define LUFE_AFTER_LOSS 0x80u /* among a slot's flags */

LUFE_INLINE bool lufe_enqueue(lufe_queue_t *ends, lufe_slot_t *filled)
{
    filled->flags |= ends->marks;
    const bool is_queued = lufe_hand_over(ends);
    ends->marks = is_queued ? 0 : LUFE_AFTER_LOSS;
    return is_queued;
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

#endif
