/* What the runner needs of a target. Each header below defines these, inline:
 *
 *     port_open(), port_close()
 *     port_read(bytes, size), port_write(bytes, size)   the files "rows" and "replies"
 *     port_start_clock(), port_read_clock()             ticks between the two, or zero
 *     PORT_STACK_POINTER(), or else port_stack_depth()  if the target measures the stack itself
 */
#ifndef PORT_H
#define PORT_H

#include <stddef.h>
#include <stdint.h>

#define PORT_INLINE static inline __attribute__((always_inline))

#if defined(PORT_NATIVE)
#include "port_native.h"
#elif defined(__AVR__)
#include "port_avr.h"
#elif defined(__arm__)
#include "port_arm.h"
#elif defined(__riscv)
#include "port_riscv.h"
#elif defined(__XTENSA__)
#include "port_xtensa.h"
#endif

#endif
