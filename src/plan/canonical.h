#pragma once

#include "core/problem.h"

namespace anygemm {

/// The same computation in the form that kernels run best.
struct Canonical {
  Problem problem;
  bool swapped = false;  ///< It computes the transposed output, so a is the caller's b.
};

Canonical canonical(const Problem& problem);

}  // namespace anygemm
