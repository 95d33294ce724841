#include "check/reference.h"

#include <algorithm>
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

/// The error of adding up K terms, relative to the size of the partial sums.
///
/// Each addition errs by up to an ulp of its partial sum, since Vulkan allows truncation. With
/// terms of random sign, those errors add up as a random walk, and 2 sqrt(K) ulps is beyond six
/// standard deviations. Matrix units truncate towards zero once an instruction, which drifts by up
/// to K / 16 ulps.
double summing_error(const Case& spec) {
  if (spec.has_exact_sums()) return 0;
  const auto k = static_cast<double>(spec.gemm.k);
  const bool f16_sums = (spec.gemm.flags & AG_ALLOW_F16_SUMS) != 0 && !spec.has_codes();
  return ulp(f16_sums ? AG_F16 : AG_F32) * (2 * std::sqrt(k) + k / 16);
}

/// The error from rounding operands, relative to the root of the terms' summed squares. One
/// rounding has a standard deviation of under 0.3 ulps, and there are at most four to a term.
double rounding_error(const Case& spec, ag_route route) {
  const ag_gemm& gemm = spec.gemm;
  if (spec.has_exact_sums()) return 0;
  if (spec.has_codes()) {
    if (route != AG_ROUTE_MATRIX) return 4 * ulp(AG_F32);
    return gemm.a.type == AG_BF16 && !spec.is_integer() ? 2 * ulp(AG_BF16) : 4 * ulp(AG_F16);
  }
  const bool has_f32 = gemm.a.type == AG_F32 || spec.b_type() == AG_F32;
  return has_f32 && (gemm.flags & AG_ALLOW_F16_OPERANDS) != 0 ? 4 * ulp(AG_F16) : 0;
}

float saturated(float code) { return std::clamp(code, -128.0F, 127.0F); }

/// A byte must be the nearest code, or its neighbour where the error could carry it over a tie.
Expected as_byte(const ag_gemm& gemm, double value, double error) {
  const double lowest = gemm.out.type == AG_I8 ? -128 : 0;
  const auto code = [&](double y) {
    return std::clamp(std::nearbyint(y / gemm.out_affine.scale) + gemm.out_affine.zero_point,
                      lowest, lowest + 255);
  };
  error += 2 * ulp(AG_F32) * std::abs(value);
  return {code(value), code(value + error) - code(value - error)};
}

/// alpha * a b + addend, as it stands in f32.
Expected product_of(const Case& spec, ag_route route, const Line& a, const Line& b, double addend) {
  double sum = 0;
  double squares = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    sum += a[k].value * b[k].value;
    squares += std::pow(a[k].size * b[k].size, 2);
  }
  const double product = spec.gemm.alpha * sum;
  const double spread = std::abs(spec.gemm.alpha) * std::sqrt(squares);
  const double factors = spec.has_codes() ? 6 : 2;  // Each scale costs a rounding.
  // The reference's own error counts too, for sums that cancel to nothing.
  return {product + addend, summing_error(spec) * (std::abs(product) + spread) +
                                (rounding_error(spec, route) + 0x1p-48) * spread +
                                factors * ulp(AG_F32) * (std::abs(product) + std::abs(addend))};
}

}  // namespace

ag_affine fit_row(std::span<const double> row) {
  float low = 0;
  float high = 0;
  for (const double x : row) {
    low = std::min(low, static_cast<float>(x));
    high = std::max(high, static_cast<float>(x));
  }
  const float step = (high - low) / 255;
  if (step == 0) return {0.1F, 127};
  return {std::max(step, 6.1e-5F),
          static_cast<int32_t>(saturated(std::nearbyint(-128 - low / step)))};
}

Line meaning_of(const ag_gemm& gemm, std::span<const double> row, const ag_affine& affine) {
  const auto zero = static_cast<float>(affine.zero_point);
  Line line;
  for (double x : row) {
    if (gemm.quantize != AG_QUANTIZE_NONE) {
      x = saturated(std::nearbyint(static_cast<float>(x) * (1 / affine.scale)) + zero);
    }
    line.push_back({(x - zero) * affine.scale, std::abs(x - zero) * affine.scale});
  }
  return line;
}

Expected expect(const Case& spec, ag_route route, const Terms& terms) {
  const ag_gemm& gemm = spec.gemm;
  auto [value, error] =
      product_of(spec, route, terms.a, terms.b, gemm.beta == 0 ? 0 : gemm.beta * terms.c);
  if (gemm.out.type == AG_I32) return {value, 0};
  if (gemm.activation != AG_IDENTITY) {
    constexpr double kSteepestSlope = 1.13;
    constexpr double kShaderUlps = 16;  // Vulkan's allowances for exp and division, compounded.
    error = kSteepestSlope * error + kShaderUlps * ulp(AG_F32) * std::abs(value);
    value = activate(gemm.activation, value);
  }
  if (spec.is_gated()) {
    const Expected other = product_of(spec, route, terms.a, terms.gated, 0);
    error = error * (std::abs(other.value) + other.tolerance) + std::abs(value) * other.tolerance;
    value *= other.value;
    error += ulp(AG_F32) * std::abs(value);
  }
  if (gemm.residual.type != AG_NONE) {
    value += terms.residual;
    error += ulp(AG_F32) * std::abs(value);
  }
  if (ag_type_size(gemm.out.type) == 1) return as_byte(gemm, value, error);
  return {value,
          error + ulp(gemm.out.type) * (std::abs(value) + error) + smallest_normal(gemm.out.type)};
}

}  // namespace check
