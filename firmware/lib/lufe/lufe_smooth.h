/* Steadier answers: of the last few, the one that the others support most.
 *
 * With LUFE_ORDERED_BY, which names a member of the answer, that is the median. Without, it is the
 * latest answer of the class whose confidences add up to the most.
 */
#ifndef LUFE_SMOOTH_H
#define LUFE_SMOOTH_H

#include "lufe_base.h"

LUFE_INLINE int16_t lufe_support(const lufe_smoothed_t *own, const lufe_smoothed_t *all, uint8_t n)
{
#ifdef LUFE_ORDERED_BY
    int16_t below = 0, above = 0;
    for (; n > 0; n--, all++) {
        below += all->LUFE_ORDERED_BY < own->LUFE_ORDERED_BY;
        above += all->LUFE_ORDERED_BY > own->LUFE_ORDERED_BY;
    }
    return (int16_t)-(below > above ? below : above);
#else
    int16_t votes = 0; /* each counts one more than its confidence, which may be zero */
    for (; n > 0; n--, all++) {
        votes += all->label == own->label ? all->confidence + 1 : 0;
    }
    return votes;
#endif
}

/* Adds an answer to the ring, and returns the best supported. Of equals, the latest wins. */
LUFE_INLINE lufe_smoothed_t lufe_smooth(lufe_recent_t *ends, lufe_smoothed_t *ring, lufe_smoothed_t answer)
{
    uint8_t place = ends->next, best = place;
    int16_t most = INT16_MIN;
    ring[place] = answer;
    ends->next = place + 1 == ends->length ? 0 : (uint8_t)(place + 1);
    ends->count += ends->count < ends->length;
    for (uint8_t left = ends->count; left > 0; left--) {
        const int16_t support = lufe_support(&ring[place], ring, ends->count);
        if (support > most) {
            most = support;
            best = place;
        }
        place = (uint8_t)((place == 0 ? ends->length : place) - 1);
    }
    return ring[best];
}

#endif
