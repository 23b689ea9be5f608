/* A classifier's adapter: a prototype for each class, which examples move. It follows lufe_class.h.
 *
 * A slot holds its count of examples, a low byte for each axis, and then four more bits for each.
 * The spare slots' names come after the last slot.
 */
#ifndef LUFE_PROTOTYPES_H
#define LUFE_PROTOTYPES_H

#include "lufe_learnt.h"
#include "lufe_sums.h"

#define LUFE_N_SLOTS (LUFE_N_CLASSES + LUFE_N_SPARE)
#define LUFE_SLOT_SIZE (1 + LUFE_N_AXES + (LUFE_N_AXES + 1) / 2)
#define LUFE_SLOT(index) (LUFE_STATE + (size_t)(index) * LUFE_SLOT_SIZE)
#define LUFE_SPARE_NAME(spare) (LUFE_SLOT(LUFE_N_SLOTS) + (size_t)(spare) * LUFE_NAME_SIZE)

#define LUFE_LONGEST_MEAN 10
#define LUFE_MAX_PLACE 4095
#define LUFE_BEND_AT 32 /* a difference counts as a square up to here, and then as a line */
#define LUFE_SURPRISE 64
#define LUFE_MAX_DEFICIT 1023

enum { LUFE_SOME, LUFE_EVERY }; /* which of the trained classes have examples */

/* The least of some numbers, and the next. Of equals, the first is the least. */
typedef struct {
    uint16_t least, next;
    uint8_t index;
} lufe_race_t;

LUFE_CALLED void lufe_start(lufe_race_t *race)
{
    race->least = race->next = UINT16_MAX;
    race->index = 0;
}

LUFE_CALLED void lufe_enter(lufe_race_t *race, uint16_t number, uint8_t index)
{
    if (number < race->least) {
        race->next = race->least;
        race->least = number;
        race->index = index;
    } else if (number < race->next) {
        race->next = number;
    }
}

LUFE_CALLED uint8_t lufe_sureness(const lufe_race_t *race, uint8_t curve)
{
    return lufe_on_curve(&lufe_adapted_percent[17u * curve], (uint16_t)(race->next - race->least) / 4u);
}

LUFE_CALLED void lufe_project(const lufe_input_t *input, uint16_t *place)
{
    for (uint8_t axis = 0; axis < LUFE_N_AXES; axis++) {
        uint32_t sum = lufe_table_u32(&lufe_axis_biases[axis]);
        const int16_t *weight = lufe_axes[axis];
        const lufe_input_t *next = input;
#if defined(LUFE_TUNED_AVR) && LUFE_INPUT_BITS == 16
        LUFE_AVR_SUM(LUFE_AVR_LOOP(LUFE_AVR_PRODUCT_16, 1), sum, next, weight, LUFE_N_INPUTS);
#else
        for (; next != input + LUFE_N_INPUTS; next++) {
            sum += (uint32_t)((int32_t)*next * (int16_t)lufe_table_u16(weight++));
        }
#endif
        sum = sum >> 31 ? 0 : sum >> LUFE_AXIS_SHIFT;
        place[axis] = sum < LUFE_MAX_PLACE ? (uint16_t)sum : LUFE_MAX_PLACE;
    }
}

/* Unpacks a slot's prototype and the weight of each axis, and returns its count. */
LUFE_CALLED uint8_t lufe_open_slot(uint8_t index, uint16_t *prototype, uint8_t *weights)
{
    const uint8_t *const slot = LUFE_SLOT(index);
    const uint8_t count = slot[0] < LUFE_LONGEST_MEAN ? slot[0] : LUFE_LONGEST_MEAN;
    const bool is_spare = index >= LUFE_N_CLASSES;
    const uint8_t *const row = lufe_axis_weights[count];
    const int8_t *mean = lufe_means[is_spare ? 0 : index];
    for (uint8_t axis = 0; axis < LUFE_N_AXES; axis++) {
        if (count != 0 || is_spare) {
            const uint8_t high = slot[1 + LUFE_N_AXES + axis / 2];
            *prototype++ = (uint16_t)((axis & 1 ? high >> 4 : high & 15) << 8 | slot[1 + axis]);
        } else {
            *prototype++ = (uint16_t)(2048 + (int8_t)lufe_table_u8(mean++) * LUFE_MEAN_STEP);
        }
        *weights++ = lufe_table_u8(row + (is_spare ? LUFE_N_AXES : axis));
    }
    return count;
}

/* Below 2^16 - 1, with its penalty. Near a prototype that has examples, nothing is unknown. */
LUFE_CALLED uint16_t lufe_slot_distance(const uint16_t *place, uint8_t index, uint8_t *flags)
{
    uint16_t prototype[LUFE_N_AXES];
    uint8_t weights[LUFE_N_AXES];
    const uint8_t count = lufe_open_slot(index, prototype, weights);
    uint32_t sum = 0;
    for (uint8_t axis = 0; axis < LUFE_N_AXES; axis++) {
        const uint16_t a = place[axis], b = prototype[axis], size = (uint16_t)(a > b ? a - b : b - a);
        const uint8_t apart = size < 255 ? (uint8_t)size : 255;
        const uint8_t bent = apart < LUFE_BEND_AT ? apart : LUFE_BEND_AT;
        sum += (uint32_t)(uint16_t)(bent * (2u * apart - bent)) * weights[axis];
    }
    const uint16_t distance = (uint16_t)(sum >> 12);
    if (count != 0 && distance <= LUFE_NEAR) {
        *flags &= (uint8_t)~LUFE_FLAG_UNKNOWN;
    }
    return (uint16_t)(distance + lufe_table_u16(&lufe_penalties[count][index >= LUFE_N_CLASSES]));
}

#define LUFE_ZERO (UINT32_C(1) << 31) /* scores are raised by it, so that they are unsigned */

#if LUFE_BY_VOTES
LUFE_INLINE void lufe_lower(uint32_t *least, uint32_t number)
{
    if (number < *least) {
        *least = number;
    }
}
#endif

/* The trained model's score for each class, and its own winner, as lufe_class.h would find it.
 * Under votes, a class's score is how it did against its hardest rival. */
LUFE_INLINE uint8_t lufe_class_support(const lufe_basis_t *basis, uint32_t *support)
{
    uint8_t winner = 0;
#if LUFE_BY_VOTES
    uint8_t votes[LUFE_N_CLASSES];
    uint16_t pair = 0;
    for (uint8_t own = 0; own < LUFE_N_CLASSES; own++) {
        ((volatile uint32_t *)support)[own] = UINT32_MAX;
        ((volatile uint8_t *)votes)[own] = 0;
    }
    for (uint8_t own = 0; own < LUFE_N_CLASSES; own++) {
        for (uint8_t rival = (uint8_t)(own + 1); rival < LUFE_N_CLASSES; rival++) {
            const uint32_t theirs = LUFE_ZERO + (uint32_t)lufe_score(basis, pair++);
            votes[theirs > LUFE_ZERO ? rival : own]++;
            lufe_lower(&support[rival], theirs);
            lufe_lower(&support[own], 0 - theirs);
        }
        winner = votes[own] > votes[winner] ? own : winner;
    }
#else
    for (uint8_t own = 0; own < LUFE_N_CLASSES; own++) {
        support[own] = LUFE_ZERO + (uint32_t)lufe_score(basis, own);
        winner = support[own] > support[winner] ? own : winner;
    }
#endif
    return winner;
}

/* Weighs each trained class's distance with what the trained model holds against it. If none of
 * those classes has examples, the trained model answers alone. */
LUFE_CALLED void lufe_weigh(const lufe_basis_t *basis, const uint16_t *distances, uint8_t n_given,
                            lufe_result_t *result)
{
    uint32_t support[LUFE_N_CLASSES];
    const uint8_t winner = lufe_class_support(basis, support);
    const uint8_t curve = n_given == LUFE_N_CLASSES ? LUFE_EVERY : LUFE_SOME;
    const uint32_t top = support[winner];
    uint32_t margin = !LUFE_BY_VOTES ? UINT32_MAX : top > LUFE_ZERO ? top - LUFE_ZERO : 0;
    lufe_race_t race;

    lufe_start(&race);
    for (uint8_t index = 0; index < LUFE_N_CLASSES; index++) {
        uint32_t deficit = top > support[index] ? top - support[index] : 0;
        if (!LUFE_BY_VOTES && index != winner && deficit < margin) {
            margin = deficit;
        }
        if (n_given != 0) {
            deficit >>= LUFE_SCORE_SHIFT;
            const uint16_t counted = deficit < LUFE_MAX_DEFICIT ? (uint16_t)deficit : LUFE_MAX_DEFICIT;
            const uint32_t trusted = (uint32_t)counted * lufe_table_u8(&lufe_trust[curve]);
            lufe_enter(&race, (uint16_t)(distances[index] + (trusted >> 4)), index);
        }
    }
    result->label = n_given != 0 ? race.index : winner;
    result->confidence = n_given != 0 ? lufe_sureness(&race, curve) : lufe_confidence(margin, winner);
}

LUFE_CALLED void lufe_adapt(const lufe_input_t *input, const lufe_basis_t *basis,
                            lufe_result_t *result)
{
    uint16_t place[LUFE_N_AXES], distances[LUFE_N_CLASSES];
    lufe_race_t race; /* the nearest trained class, and each new one */
    uint8_t n_given = 0, any = 0;

    lufe_start(&race);
    for (const uint8_t *slot = LUFE_SLOT(0); slot != LUFE_SLOT(LUFE_N_SLOTS); slot += LUFE_SLOT_SIZE) {
        any |= *slot;
    }
    if (any != 0) {
        lufe_project(input, place);
        uint8_t index = 0;
        do {
            const bool given = *LUFE_SLOT(index) != 0;
            const uint16_t distance = lufe_slot_distance(place, index, &result->flags);
            if (index < LUFE_N_CLASSES) {
                n_given = (uint8_t)(n_given + given);
                distances[index] = distance;
                race.least = distance < race.least ? distance : race.least;
            } else if (given) {
                lufe_enter(&race, distance, index);
            }
        } while (index++ != LUFE_N_SLOTS - 1);
    }
    lufe_weigh(basis, distances, n_given, result);
    if (race.next != UINT16_MAX) { /* the trained model knows no new class, so distances decide */
        const uint8_t sureness = lufe_sureness(&race, LUFE_EVERY);
        if (race.index != 0) {
            result->label = race.index;
        }
        if (race.index != 0 || sureness < result->confidence) {
            result->confidence = sureness;
        }
    }
}

LUFE_INLINE bool lufe_learn(const lufe_input_t *input, int label)
{
    uint16_t place[LUFE_N_AXES], prototype[LUFE_N_AXES];
    uint8_t weights[LUFE_N_AXES];
    if (label < 0 || label >= LUFE_N_SLOTS ||
        (label >= LUFE_N_CLASSES && *LUFE_SPARE_NAME(label - LUFE_N_CLASSES) == 0)) {
        return false;
    }
    uint8_t *const slot = LUFE_SLOT(label);
    const uint8_t count = lufe_open_slot((uint8_t)label, prototype, weights);
    const uint8_t as_new = lufe_table_u8(&lufe_axis_weights[count][LUFE_N_AXES]);
    lufe_project(input, place);
    slot[0] = (uint8_t)(count + (count < LUFE_LONGEST_MEAN));
    for (uint8_t axis = 0; axis < LUFE_N_AXES; axis++) {
        /* A difference beyond all that training saw is followed as a new class's would be. */
        const uint16_t to = place[axis], from = prototype[axis];
        const uint16_t size = (uint16_t)(to > from ? to - from : from - to);
        const uint16_t usual = size < LUFE_SURPRISE ? size : LUFE_SURPRISE;
        const uint32_t beyond = (uint32_t)(uint16_t)(size - usual) * as_new;
        const uint16_t left = (uint16_t)((beyond + (uint16_t)(usual * weights[axis] + 128u)) >> 8);
        const uint16_t moved = (uint16_t)(to > from ? to - left : to + left);
        uint8_t *const high = &slot[1 + LUFE_N_AXES + axis / 2];
        slot[1 + axis] = (uint8_t)moved;
        *high = (uint8_t)(axis & 1 ? *high | moved >> 8 << 4 : moved >> 8);
    }
    return true;
}

/* As lufe_label, for spare slots too. */
LUFE_CALLED const char *lufe_slot_label(int index, char *buffer)
{
    if (index < LUFE_N_CLASSES || index >= LUFE_N_SLOTS) {
        return lufe_label(index, buffer);
    }
    for (uint8_t i = 0; i < LUFE_NAME_SIZE; i++) {
        ((volatile char *)buffer)[i] = (char)LUFE_SPARE_NAME(index - LUFE_N_CLASSES)[i];
    }
    buffer[LUFE_NAME_SIZE] = '\0';
    return buffer;
}

LUFE_INLINE int lufe_find_class(const char *name)
{
    char known[LUFE_LABEL_SIZE];
    size_t length = 0;
    while (name[length] != '\0' && length < sizeof known) {
        length++;
    }
    for (int index = 0; length != 0 && index < LUFE_N_SLOTS; index++) {
        size_t i = 0;
        (void)lufe_slot_label(index, known);
        if (known[0] == '\0' && index >= LUFE_N_CLASSES && length <= LUFE_NAME_SIZE) {
            for (; i < LUFE_NAME_SIZE; i++) {
                LUFE_SPARE_NAME(index - LUFE_N_CLASSES)[i] = i < length ? (uint8_t)name[i] : 0;
            }
            return index;
        }
        for (; known[i] == name[i]; i++) {
            if (i == length) {
                return index;
            }
        }
    }
    return -1;
}

#endif
