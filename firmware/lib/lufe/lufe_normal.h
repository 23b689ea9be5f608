/* A detector's adapter: a few more centres of normal. It follows lufe_anomaly.h. */
#ifndef LUFE_NORMAL_H
#define LUFE_NORMAL_H

#define LUFE_LEARNT_CENTRES LUFE_STATE
#define LUFE_LEARNT_SCALES lufe_scales

#include "lufe_learnt_centres.h"

LUFE_INLINE uint8_t lufe_adapt(const lufe_input_t *input, uint8_t flags, lufe_anomaly_t *result)
{
    lufe_nearest_learnt_t found;
    lufe_nearest_learnt(input, &found);
    if (found.distance >= result->distance) {
        return flags;
    }
    result->distance = found.distance;
    result->furthest = found.furthest;
    /* Saturation is no alarm where it was part of what was shown as normal. */
    return found.centre[1] != 0 ? 0 : flags;
}

#endif
