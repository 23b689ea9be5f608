/* The RBF scorer with a linear term: the basis is the kernel's values, and then the inputs. */
#ifndef LUFE_RBF_LINEAR_H
#define LUFE_RBF_LINEAR_H

#include "lufe_rbf.h"

/* Inputs of 8 bits are shifted up, so that their weights are as fine as the kernel's. */
LUFE_INLINE void lufe_widen(const lufe_input_t *input, lufe_basis_t *term)
{
    /* Volatile keeps the compiler from calling memcpy, which a bare target may not have. */
    for (const lufe_input_t *const end = input + LUFE_N_INPUTS; input != end; input++) {
        *(volatile lufe_basis_t *)term++ = (lufe_basis_t)(*input * (1 << (16 - LUFE_INPUT_BITS)));
    }
}

#undef LUFE_BASIS
#define LUFE_BASIS(basis, input) \
    lufe_basis_t basis[LUFE_N_BASIS]; \
    lufe_widen(input, basis + LUFE_N_CENTRES); \
    lufe_kernel(input, basis)

#endif
