/* The linear scorer. Every scorer gives a head the same two macros:
 *
 *   LUFE_BASIS(basis, input)  declares `basis`, the work that all scores share
 *   LUFE_SCORE(basis, index)  one score, computed in place
 */
#ifndef LUFE_LINEAR_H
#define LUFE_LINEAR_H

#include "lufe_sums.h"

#define LUFE_BASIS(basis, input) const lufe_basis_t *const basis = input
#define LUFE_SCORE LUFE_WEIGHTED_SUM

#endif
