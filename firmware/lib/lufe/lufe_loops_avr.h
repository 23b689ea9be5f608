/* Unrolled loops for AVR assembly. They need the operands [count], a constant, and [n], a pair of
 * upper registers to count in.
 */
#ifndef LUFE_LOOPS_AVR_H
#define LUFE_LOOPS_AVR_H

/* `count` terms: those left over first, then a loop of `unroll` at a time. */
#define LUFE_AVR_LOOP(terms, unroll) \
    ".if %[count] / " #unroll " \n" \
    "ldi %A[n], lo8(%[count] / " #unroll ") \n" \
    ".if %[count] / " #unroll " > 256 \n ldi %B[n], hi8(%[count] / " #unroll " + 255) \n .endif \n" \
    "1: \n" terms "dec %A[n] \n brne 1b \n" \
    ".if %[count] / " #unroll " > 256 \n dec %B[n] \n brne 1b \n .endif \n" \
    ".endif \n"
#define LUFE_AVR_IF_COUNT_HAS(bit, terms) ".if %[count] & " #bit " \n" terms ".endif \n"
#define LUFE_AVR_BY_2(term) LUFE_AVR_IF_COUNT_HAS(1, term) LUFE_AVR_LOOP(term term, 2)
#define LUFE_AVR_BY_4(term) \
    LUFE_AVR_IF_COUNT_HAS(1, term) LUFE_AVR_IF_COUNT_HAS(2, term term) \
    LUFE_AVR_LOOP(term term term term, 4)

#endif
