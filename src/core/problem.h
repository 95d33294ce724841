#pragma once

#include <optional>

#include "core/view.h"
#include "core/weight_format.h"

namespace anygemm {

/// The values are those of the C ABI's ag_activation.
enum class Activation { None, Relu, Gelu, GeluTanh, Silu };

/// out[m, n] = activation(alpha * a[m, k] b[k, n] + beta * c[m, n]), for each matrix of a batch.
struct Problem {
  u64 m = 0;
  u64 n = 0;
  u64 k = 0;
  u64 min_m = 0;  ///< Calls may have from min_m to m rows.
  Batch batch;

  View a;
  View b;  ///< With packed weights, only its batch strides count, in whole matrices.
  std::optional<WeightFormat> weights;
  std::optional<View> c;  ///< Absent if beta is 0, so that its NaNs cannot leak.
  View out;

  float alpha = 1;
  float beta = 0;
  Activation activation = Activation::None;
  bool allow_f16_operands = false;
  bool allow_f16_sums = false;

  SizedView sized_a() const { return {a, m, k, batch}; }
  SizedView sized_b() const { return {b, k, n, batch}; }
  SizedView sized(const View& like_out) const { return {like_out, m, n, batch}; }
  DType b_type() const { return weights ? weights->type : b.type; }
  bool empty() const { return m == 0 || n == 0 || batch.count() == 0; }
};

/// Throws an error that names the argument at fault, unless the problem is well formed.
void validate(const Problem& problem);

/// The same check for one matrix that a kernel reads along its rows or its columns.
void validate_operand(const char* name, const SizedView& operand);

}  // namespace anygemm
