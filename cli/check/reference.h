// The float64 reference, and how far a right answer may lie from it.
#pragma once

#include "check/case.h"
#include "check/host_weights.h"

namespace check {

using Line = std::vector<Number>;

struct Expected {
  double value = 0;
  double tolerance = 0;
};

/// The scale and zero point that AG_QUANTIZE_PER_ROW finds, by ExecuTorch's formula.
ag_affine fit_row(std::span<const double> row);

/// What a row of A stands for, once any quantising is done.
Line meaning_of(const ag_gemm& gemm, std::span<const double> row, const ag_affine& affine);

/// What one output element is made of.
struct Terms {
  const Line& a;
  const Line& b;
  const Line& gated;  ///< With gated weights, `b` is the gate's column and this is the other.
  double c = 0;
  double residual = 0;
};

Expected expect(const Case& spec, ag_route route, const Terms& terms);

}  // namespace check
