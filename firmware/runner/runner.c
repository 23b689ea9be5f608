/* Makes one call for each row of a file, and times it. The same on every target.
 *
 * job.h, which the host writes, defines JOB_TYPE, JOB_LENGTH and JOB_BYTES (a row), JOB_RESTART (a
 * statement), and JOB_CALL (an expression in `row`, which may itself call port_write) with its
 * integer type JOB_RESULT.
 *
 *     in:  for each row, a mark and the row; then the mark END
 *     out: for each row, the call's value and its ticks; then the deepest stack, in bytes
 *
 * Numbers take four bytes, the lowest first. */
#include "port.h"

#include "job.h"

enum { END, ROW, RESTART_AND_ROW };

static JOB_TYPE row[JOB_LENGTH];
static volatile JOB_RESULT value;

#ifdef PORT_STACK_POINTER
#define PAINT UINT32_C(0xa55ac33c)
#define PAINTED_WORDS 0x10000

/* Deeper than the reads and writes go, so that only the call disturbs the paint. */
#define CLEARANCE 256

static uintptr_t stack_at_call;

static volatile uint32_t *paint_stack(void)
{
    volatile uint32_t *top = (uint32_t *)(PORT_STACK_POINTER() - CLEARANCE);
    for (volatile uint32_t *word = top - PAINTED_WORDS; word < top; word++) *word = PAINT;
    return top - PAINTED_WORDS;
}

static uint32_t stack_depth(volatile uint32_t *word)
{
    while ((uintptr_t)word < stack_at_call && *word == PAINT) word++;
    return (uint32_t)(stack_at_call - (uintptr_t)word);
}
#endif

__attribute__((noinline)) static uint32_t timed_call(void)
{
#ifdef PORT_STACK_POINTER
    uint8_t clearance[CLEARANCE];
    __asm__ volatile("" : : "r"(clearance) : "memory");
    stack_at_call = PORT_STACK_POINTER();
#endif
    port_start_clock();
    value = JOB_CALL;
    return port_read_clock();
}

int main(void)
{
    port_open();
#ifdef PORT_STACK_POINTER
    volatile uint32_t *painted = paint_stack();
#endif
    for (;;) {
        uint8_t mark = END;
        port_read(&mark, 1);
        if (mark == END) break;
        port_read(row, JOB_BYTES);
        if (mark == RESTART_AND_ROW) {
            JOB_RESTART;
        }
        uint32_t reply[2];
        reply[1] = timed_call();
        reply[0] = (uint32_t)(int32_t)value;
        port_write(reply, sizeof reply);
    }
#ifdef PORT_STACK_POINTER
    const uint32_t depth = stack_depth(painted);
#else
    const uint32_t depth = port_stack_depth();
#endif
    port_write(&depth, sizeof depth);
    port_close();
    return 0;
}
