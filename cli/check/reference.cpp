#include "check/reference.h"

#include <cmath>
#include <numbers>

#include "check/numbers.h"

namespace check {
namespace {

double activate(ag_activation activation, double x) {
  switch (activation) {
    case AG_RELU: return x < 0 ? 0 : x;
    case AG_GELU: return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case AG_GELU_TANH:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case AG_SILU: return x / (1 + std::exp(-x));
    default: return x;
  }
}

/// The error of a dot product, relative to the size of its partial sums.
///
/// Each of K additions errs by up to an ulp of its partial sum, since Vulkan allows truncation.
/// With terms of random sign, those errors add up as a random walk, and 2 sqrt(K) ulps is beyond
/// six standard deviations. Matrix units truncate towards zero once an instruction, which drifts
/// by up to K / 16 ulps. Operands rounded to f16 put two ulps on each term, which walk likewise.
double relative_error(const ag_gemm& gemm, ag_type b_type) {
  const auto k = static_cast<double>(gemm.k);
  const ag_type sum_type = (gemm.flags & AG_ALLOW_F16_SUMS) != 0 ? AG_F16 : AG_F32;
  const bool narrowed =
      (gemm.flags & AG_ALLOW_F16_OPERANDS) != 0 && (gemm.a.type == AG_F32 || b_type == AG_F32);
  return ulp(sum_type) * (2 * std::sqrt(k) + k / 16) + (narrowed ? 4 * ulp(AG_F16) : 0);
}

}  // namespace

Expected expect(const ag_gemm& gemm, ag_type b_type, std::span<const double> a,
                std::span<const double> b, double c) {
  double sum = 0;
  double squares = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    sum += a[k] * b[k];
    squares += a[k] * b[k] * a[k] * b[k];
  }
  const double product = gemm.alpha * sum;
  const double addend = gemm.beta == 0 ? 0 : gemm.beta * c;
  const double partial_sums = std::abs(product) + std::abs(gemm.alpha) * std::sqrt(squares);
  double error = relative_error(gemm, b_type) * partial_sums +
                 2 * ulp(AG_F32) * (std::abs(product) + std::abs(addend));

  if (gemm.activation != AG_IDENTITY) {
    constexpr double kSteepestSlope = 1.13;
    constexpr double kShaderUlps = 16;  // Vulkan's allowances for exp and division, compounded.
    error = kSteepestSlope * error + kShaderUlps * ulp(AG_F32) * std::abs(product + addend);
  }
  const double value = activate(gemm.activation, product + addend);
  return {value,
          error + ulp(gemm.out.type) * (std::abs(value) + error) + smallest_normal(gemm.out.type)};
}

}  // namespace check
