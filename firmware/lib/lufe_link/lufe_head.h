/* What the serial loop needs to know of the model's head. Each head's file gives:
 *
 *   lufe_answer_t, LUFE_REPLY_KIND  its result, and the kind of frame that carries one
 *   LUFE_ANSWER_ROW(values)         the result for a table's row
 *   LUFE_PUT_ANSWER(put, answer)    put(value, size) for each of the reply's fields, in order
 *   lufe_type_answer(answer)        the result as text, for a person
 */
#ifndef LUFE_HEAD_H
#define LUFE_HEAD_H

#include "lufe_modes.h"

#if MODEL_TASK == LUFE_TASK_CLASSIFY
#include "lufe_head_class.h"
#elif MODEL_TASK == LUFE_TASK_ANOMALY
#include "lufe_head_anomaly.h"
#elif MODEL_TASK == LUFE_TASK_REGRESS
#include "lufe_head_value.h"
#endif

#endif
