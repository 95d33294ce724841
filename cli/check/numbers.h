// Element types on the host. Written apart from the kernels' conversions, to check them.
#pragma once

#include <cstddef>

#include "anygemm/anygemm.h"

namespace check {

double decode(ag_type type, const std::byte* element);
/// Rounds to nearest, ties to even.
void encode(ag_type type, double value, std::byte* element);

/// The gap between neighbouring values, relative to their size, at its widest. 0 for integers.
double ulp(ag_type type);
/// The smallest normal value. GPUs may flush what lies below it to zero.
double smallest_normal(ag_type type);

}  // namespace check
