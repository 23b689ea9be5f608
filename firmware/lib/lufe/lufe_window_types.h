/* What a signal model's state and queue are made of. An application owns them whole, and has no
 * need to look inside. In every one of these types, all zeros is the empty value.
 */
#ifndef LUFE_WINDOW_TYPES_H
#define LUFE_WINDOW_TYPES_H

#include "lufe.h"

/* How far the window has filled, and what went wrong in it. */
typedef struct {
    uint16_t filled;     /* samples that the window due next has had */
    uint16_t phase;      /* samples since the stores last began a window */
    uint16_t flagged[3]; /* `filled` as of its last SATURATED, MISSING and INFINITE sample, or 0 */
    uint8_t latest;      /* whether there has been a sample, and if it had a gap */
    uint8_t flags;       /* of any sample in the last complete window */
} lufe_progress_t;

/* A 48-bit sum. An 8-bit chip adds to it in half the time that 64 bits take. */
typedef struct {
    uint32_t low;
    uint16_t high;
} lufe_wide_t;

/* A sum and the sum of its running values, which together give a slope. Both may wrap round. */
typedef struct {
    uint32_t sum, sums;
    uint16_t count;
} lufe_ramp_t;

/* The largest of `count` values, and how many came before it. */
typedef struct {
    uint16_t height, place, count;
} lufe_peak_t;

/* The Haar detail of the block in hand, and the squares of those before it. */
typedef struct {
    int32_t detail;
    lufe_wide_t energy;
} lufe_octave_t;

/* One frequency bin, `place` samples into its frame. Between frames the sums may wrap round. */
typedef struct {
    uint32_t real, imaginary;
    uint8_t place;
} lufe_bin_t;

/* The ends of a queue with one writer and one reader. Each field is written by one side only. */
typedef struct {
    uint8_t length;         /* slots, of which one always stays empty */
    volatile uint8_t head;  /* the slot that the writer fills next */
    volatile uint8_t tail;  /* the slot that the reader empties next */
    uint8_t marks;          /* the writer's note, for its next sample, that one was lost */
    volatile uint16_t lost; /* samples that found it full; stops at 65535 */
} lufe_queue_t;

/* How much of a ring of answers is filled. */
typedef struct {
    uint8_t length, count, next;
} lufe_recent_t;

/* Fails to compile, with an array of negative size, unless n is 2 to 255. */
#define LUFE_QUEUE_LENGTH(n) (uint8_t)((n) * sizeof(char[(n) >= 2 && (n) <= 255 ? 1 : -1]))

#endif
