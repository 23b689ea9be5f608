/* What the serial loop needs to know of the model's front. Each front's file gives:
 *
 *   lufe_front_answer(link)        the result for the values in the buffer, or for their window
 *   lufe_front_inputs(link, q)     the inputs that it came from
 *   lufe_front_new_session(link)   forgets an earlier host's samples
 *   lufe_front_take_frame(link)    takes a request's values, and replies
 *   lufe_front_take_line(link)     takes typed values, and returns whether an answer is due
 *   lufe_front_blank_line(link)
 *
 * What it keeps between samples is in lufe_link_t.
 */
#ifndef LUFE_FRONT_H
#define LUFE_FRONT_H

#include "lufe_reply.h"

#if defined(MODEL_EVENTS)
#include "lufe_front_events.h"
#elif defined(MODEL_WINDOW)
#include "lufe_front_window.h"
#else
#include "lufe_front_columns.h"
#endif

#endif
