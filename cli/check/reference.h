// The float64 reference, and how far a right answer may lie from it.
#pragma once

#include <span>

#include "anygemm/anygemm.h"

namespace check {

struct Expected {
  double value = 0;
  double tolerance = 0;
};

/// One output element, from its row of A, its column of B and its element of C. `b_type` is what
/// B is stored as.
Expected expect(const ag_gemm& gemm, ag_type b_type, std::span<const double> a,
                std::span<const double> b, double c);

}  // namespace check
