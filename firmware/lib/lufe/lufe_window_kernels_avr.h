/* The inner steps of lufe_window_kernels.h on AVR. X walks the newest piece, and Z serves for both
 * the taps and the thresholds, since Y may hold the frame.
 */
#ifndef LUFE_WINDOW_KERNELS_AVR_H
#define LUFE_WINDOW_KERNELS_AVR_H

LUFE_INLINE uint16_t lufe_shift_row(uint16_t *taps, uint16_t newest)
{
    uint16_t sum = newest;
    __asm__(".irp at, 0, 2, 4, 6, 8, 10, 12, 14                          \n"
            "   ldd r0, Z+\\at+2 \n std Z+\\at, r0   \n add %A[sum], r0  \n"
            "   ldd r0, Z+\\at+3 \n std Z+\\at+1, r0 \n adc %B[sum], r0  \n"
            ".endr                                                       \n"
            : [sum] "+r"(sum), "+m"(*(uint16_t(*)[LUFE_N_TAPS])taps)
            : "z"(taps));
    taps[LUFE_N_TAPS - 1] = newest;
    return sum;
}

#define LUFE_AVR_ADD_TAP(tap) \
    "ldd r0, Z+" tap " \n add %A[sum], r0 \n ldd r0, Z+" tap "+1 \n adc %B[sum], r0 \n"

/* 19 cycles. */
LUFE_INLINE uint16_t lufe_response(const lufe_taps_t *at, uint8_t a, uint8_t b, uint8_t c)
{
    uint16_t sum;
    __asm__ volatile("movw r30, %[taps] \n ldd %A[sum], Z+%[a] \n ldd %B[sum], Z+%[a]+1 \n"
                     LUFE_AVR_ADD_TAP("%[b]") LUFE_AVR_ADD_TAP("%[c]")
                     "sub %A[sum], %A[total] \n sbc %B[sum], %B[total] \n"
                     : [sum] "=&r"(sum)
                     : [taps] "r"(at->taps), [total] "r"(at->total), [a] "n"(2 * a),
                       [b] "n"(2 * b), [c] "n"(2 * c)
                     : "r30", "r31", "memory");
    return sum;
}

/* 15 cycles. The comparison leaves the carry set if the threshold is the lower. */
LUFE_INLINE void lufe_count_if_above(lufe_taps_t *at, uint16_t response)
{
    __asm__ volatile("movw r30, %[threshold]                \n"
                     LUFE_AVR_READ " r0, Z+ \n cp r0, %A[response]  \n"
                     LUFE_AVR_READ " r0, Z+ \n cpc r0, %B[response] \n"
                     "movw %[threshold], r30                \n"
                     "ld r0, X \n adc r0, r1 \n st X+, r0   \n"
                     : [threshold] "+r"(at->threshold), "+x"(at->pooled)
                     : [response] "r"(response)
                     : "r30", "r31", "memory");
}

/* 8 cycles, or 13 for a new height. */
LUFE_INLINE void lufe_keep_height(lufe_taps_t *at, uint16_t height)
{
    __asm__ volatile("   ld r0, X+ \n cp r0, %A[height] \n ld r0, X+ \n cpc r0, %B[height] \n"
                     "   brsh 1f                                                           \n"
                     "   sbiw r26, 2 \n st X+, %A[height] \n st X+, %B[height]             \n"
                     "1:                                                                   \n"
                     : "+x"(at->pooled)
                     : [height] "r"(height)
                     : "memory");
}

#endif
