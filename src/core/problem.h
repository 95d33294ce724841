#pragma once

#include <optional>

#include "core/view.h"
#include "core/weight_format.h"

namespace anygemm {

/// The values are those of the C ABI's ag_activation.
enum class Activation { None, Relu, Gelu, GeluTanh, Silu };

/// How a float A becomes signed bytes. The values are those of the C ABI's ag_quantize_mode.
enum class Quantize { None, Fixed, PerRow, GivenRows };

/// A byte q stands for scale * (q - zero).
struct Affine {
  float scale = 1;
  int zero = 0;
};

/// The same for each row of A. Both are [m, 1].
struct RowAffines {
  View scales;
  View zeros;
};

/// For a grouped product: which matrix of the weights each row takes.
struct Experts {
  View ids;       ///< [m, 1].
  u32 count = 0;  ///< In all.
  u32 first = 0;  ///< The first of those that the problem's own weights hold.
};

/// out[m, n] = activation(alpha * a[m, k] b[k, n] + beta * c[m, n]) + residual[m, n], for each
/// matrix of a batch. With gated weights, each pair of sums gives one output, so out is n / 2 wide.
struct Problem {
  u64 m = 0;
  u64 n = 0;
  u64 k = 0;
  u64 min_m = 0;  ///< Calls may have from min_m to m rows.
  Batch batch;

  View a;
  View b;  ///< With packed weights, only its batch strides count, in whole matrices.
  std::optional<WeightFormat> weights;
  bool backward = false;  ///< Whether b is W itself, not its transpose.
  std::optional<View> c;  ///< Absent if beta is 0, so that its NaNs cannot leak.
  View out;

  float alpha = 1;
  float beta = 0;
  Activation activation = Activation::None;
  bool allow_f16_operands = false;
  bool allow_f16_sums = false;

  Quantize quantize = Quantize::None;
  Affine a_affine;
  Affine b_affine;
  Affine out_affine;
  std::optional<RowAffines> rows;  ///< With Quantize::GivenRows.

  std::optional<View> residual;
  std::optional<Experts> experts;

  bool is_gated() const { return weights && weights->gated; }
  /// Whether A is bytes, or becomes bytes.
  bool is_integer() const { return quantize != Quantize::None || !is_float(a.type); }
  /// Whether the whole sum is one int32, since no scale changes along k.
  bool has_exact_sums() const { return is_integer() && (!weights || weights->group() == 0); }

  SizedView sized_rows(const View& per_row) const { return {per_row, m, 1, batch}; }
  SizedView sized_a() const { return {a, m, k, batch}; }
  SizedView sized_b() const { return {b, k, n, batch}; }
  SizedView sized(const View& like_out) const {
    return {like_out, m, is_gated() ? n / 2 : n, batch};
  }
  DType b_type() const { return weights ? weights->type : b.type; }
  bool empty() const { return m == 0 || n == 0 || batch.count() == 0; }
};

/// Throws an error that names the argument at fault, unless the problem is well formed.
void validate(const Problem& problem);

/// The same check for one matrix that a kernel reads along its rows or its columns.
void validate_operand(const char* name, const SizedView& operand);
/// And for one that a kernel writes.
void validate_output(const char* name, const SizedView& output);
void validate_float(const char* name, DType type);

}  // namespace anygemm
