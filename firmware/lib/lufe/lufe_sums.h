/* The two inner loops. Each takes a vector in RAM and a row of a table in flash.
 *
 *   lufe_dot       bias + the sum of basis[i] * weights[i], over LUFE_N_BASIS
 *   lufe_distance  the sum of (input[i] - centre[i])^2, over LUFE_N_INPUTS
 *
 * The quantiser has proved that neither can overflow. Both are exact, so every path agrees.
 */
#ifndef LUFE_SUMS_H
#define LUFE_SUMS_H

#include "lufe_base.h"

#if defined(LUFE_TUNED_AVR)
#include "lufe_sums_avr.h"
#elif defined(LUFE_TUNED_ARM)
#include "lufe_sums_arm.h"
#else

/* Unrolled, a term on a 32-bit chip is two loads and a multiply-add, with no counting. */
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__AVR__)
#define LUFE_UNROLL _Pragma("GCC unroll 4")
#else
#define LUFE_UNROLL
#endif

#define lufe_flash_signed(address) \
    (sizeof *(address) == 1 ? (int8_t)lufe_flash_u8(address) : (int16_t)lufe_flash_u16(address))

LUFE_INLINE int32_t lufe_dot(const lufe_basis_t *basis, const lufe_basis_t *weights, int32_t sum)
{
    LUFE_UNROLL
    for (size_t i = 0; i < LUFE_N_BASIS; i++) {
        sum += (int32_t)basis[i] * lufe_flash_signed(&weights[i]);
    }
    return sum;
}

LUFE_INLINE uint32_t lufe_distance(const lufe_input_t *input, const lufe_input_t *centre)
{
    uint32_t sum = 0;
    LUFE_UNROLL
    for (size_t i = 0; i < LUFE_N_INPUTS; i++) {
        const int difference = input[i] - lufe_flash_signed(&centre[i]);
        sum += (uint32_t)((int32_t)difference * difference);
    }
    return sum;
}

#endif
#endif
