"""A signal model on a simulated Uno, whose timer interrupt puts integer readings in a queue."""

from dataclasses import dataclass

import numpy as np

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import Job, bench

CLOCK_HZ = 16_000_000

# One row holds a whole recording, which stands in for the sensor.
_PROGRAM = """
#include <avr/interrupt.h>
#include "model.h"

static model_slot_t slots[N_SLOTS];
static model_queue_t queue = MODEL_QUEUE(slots);
static model_state_t state;
static const int16_t *next, *end;

ISR(TIMER1_COMPA_vect)
{
    int32_t sample[MODEL_N_VALUES];
    for (uint8_t i = 0; i < MODEL_N_VALUES; i++) sample[i] = *next++;
    model_queue_put_int(&queue, sample);
    if (next == end) TIMSK1 = 0;
}

static int follow(const int16_t *recording)
{
    const uint16_t lost_before = model_queue_lost(&queue);
    int left = N_ANSWERS;
    next = recording;
    end = recording + N_SAMPLES * MODEL_N_VALUES;
    model_state_reset(&state);
    TCCR1B = 1 << WGM12 | 1 << CS10;
    OCR1A = PERIOD - 1;
    TIMSK1 = 1 << OCIE1A;
    sei();
    for (bool sampling = true; sampling;) {
        sampling = TIMSK1;
        while (model_queue_take(&queue, &state)) {
            const lufe_result_t result = model_state_result(&state);
            port_write((int32_t[]){result.label, result.confidence, result.flags}, 12);
            left--;
        }
    }
    cli();
    while (left-- > 0) port_write((int32_t[]){-1, -1, -1}, 12);
    return model_queue_lost(&queue) - lost_before;
}
"""


@dataclass(frozen=True)
class Followed:
    answers: np.ndarray  # label, confidence and flags; -1 for each window that a loss took away
    lost: int
    flash_bytes: int
    ram_bytes: int  # with the queue and the stack


def fed_by_timer(model, recordings, rate, n_slots) -> Followed:
    """`recordings` is an array of recordings x samples x channels. The rate is rounded up."""
    length = recordings.shape[1]
    n_answers = len(model.front.last_rows(np.zeros(length, bool)))
    sizes = {"N_SLOTS": n_slots, "N_SAMPLES": length, "N_ANSWERS": n_answers}
    sizes["PERIOD"] = int(CLOCK_HZ / rate)
    prelude = "".join(f"#define {name} {value}\n" for name, value in sizes.items()) + _PROGRAM
    rows = recordings.reshape(len(recordings), -1).astype(np.int16)
    with bench("uno", c_sources(model)) as compiled:
        found = compiled.measure(Job("follow(row)", prelude, extra_words=3 * n_answers), rows)
    lost = int(found.values.sum())
    return Followed(found.extra.reshape(-1, 3), lost, found.flash_bytes, found.ram_bytes)


def on_the_host(model, recordings) -> np.ndarray:
    """What `Followed.answers` should be."""
    samples = recordings.reshape(-1, recordings.shape[2]).astype(float)
    answers = model.answer(samples, np.arange(len(samples)) % recordings.shape[1] == 0)
    return np.column_stack([answers.classes, answers.confidence, answers.flags])
