/* What a sliding window's tables are written in terms of. */
#ifndef LUFE_WINDOW_TYPES_H
#define LUFE_WINDOW_TYPES_H

#include "lufe_base.h"

/* A series that a signal model takes statistics of. */
typedef struct {
    uint8_t n_channels; /* 1, or 3 for a vector's magnitude */
    uint8_t channels[3];
} lufe_track_t;

enum {
    LUFE_MEAN, LUFE_STD, LUFE_MIN, LUFE_MAX, LUFE_RANGE, LUFE_RMS, LUFE_MEAN_ABS,
    LUFE_MEAN_ABS_DIFF, LUFE_MAX_ABS_DIFF, LUFE_DRIFT, LUFE_CROSSINGS, LUFE_TURNS, LUFE_CORR,
    LUFE_BAND1, LUFE_BAND2, LUFE_BAND3, LUFE_BAND4, LUFE_BAND5
};

typedef struct {
    uint8_t statistic;     /* one of the above */
    uint8_t x, y;          /* tracks; only LUFE_CORR reads y */
    uint16_t narrow, wide; /* where its 32-bit and 64-bit running values begin */
} lufe_feature_t;

#endif
