#include "plan/staging.h"

#include <algorithm>

#include "kernels/weights/layout.h"
#include "plan/views.h"

namespace anygemm {
namespace {

constexpr u64 kRowAlignment = 128;  // A cache line.

int signed_zero(DType type, int zero) { return type == DType::U8 ? zero - 128 : zero; }

/// Gives `copy` dense batch strides, except along axes that all the sources broadcast.
Batch lay_out(Batch batch, const std::vector<View>& sources, u64 matrix_size, View& copy) {
  for (u32 axis = batch.rank; axis-- > 0;) {
    const bool shared = std::ranges::all_of(
        sources, [&](const View& view) { return view.batch_stride[axis] == 0; });
    if (shared) batch.size[axis] = 1;
    copy.batch_stride[axis] = shared ? 0 : matrix_size;
    matrix_size *= batch.size[axis];
  }
  return batch;
}

/// Makes each row a matrix of its own, so that each can have other weights.
Problem one_row_each(Problem problem) {
  problem.batch = {2, {problem.batch.count(), problem.m}};
  problem.min_m = problem.m = 1;
  problem.b.batch_stride = {};
  for_each_view(problem, [](Arg, View& view) { view.batch_stride[1] = view.row_stride; });
  return problem;
}

/// The most positions that sorted rows can take, when each expert's start a new tile. Ids that name
/// no expert count as one more.
u64 sorted_rows(const Problem& problem, u64 tile_rows) {
  const u64 rows = problem.m * problem.batch.count();
  return std::min(rows, (rows + (problem.weights->count + 1) * (tile_rows - 1)) / tile_rows) *
         tile_rows;
}

void copy_b(const Problem& problem, Staging& staging) {
  Problem& product = staging.product;
  product.b = {};
  staging.b_copies = lay_out(problem.batch, {problem.b}, 1, product.b);
  product.weights = plain_format(problem.b.type, problem.n, problem.k, staging.b_copies->count());
  staging.bytes = round_up(packed_bytes(*product.weights), kLargestAlignment);
}

void copy_a(const Problem& problem, DType input, Staging& staging) {
  Problem& product = staging.product;
  const bool widens = !problem.is_integer() && size_of(input) > size_of(problem.a.type);
  const DType type = widens ? problem.a.type : input;
  const u64 depth = round_up(problem.k, kBlock.depth);
  const u64 row_bytes =
      round_up(depth * size_of(type) + (problem.is_integer() ? kVectorBytes : 0), kRowAlignment);
  product.a = {type, staging.bytes / size_of(type), row_bytes / size_of(type), 1};
  std::vector sources{problem.a};
  if (problem.rows) sources.insert(sources.end(), {problem.rows->scales, problem.rows->zeros});
  staging.a_copies = lay_out(product.batch, sources, product.a.row_stride * product.m, product.a);
  staging.bytes += round_up(row_bytes * product.m * staging.a_copies->count(), kLargestAlignment);

  if (problem.is_integer()) staging.dequantize.rows = type;
  // Both operands are now padded with what stands for 0, so the product may as well be of whole
  // blocks.
  if (product.weights && !product.backward) product.k = product.weights->k = depth;
}

}  // namespace

bool multiplies_nibbles(const Problem& problem, DType input) {
  return input == DType::I8 && problem.weights && problem.weights->quantization->bits == 4;
}

Staging stage(const Problem& given, const MatrixUnit& unit, const Tactic& tactic) {
  Staging staging(given.experts && !tactic.sorts ? one_row_each(given) : given);
  const Problem& problem = staging.source;
  Problem& product = staging.product;
  if (problem.experts) {
    staging.routing = {tactic.sorts, problem.weights->count, problem.experts->count};
  }
  if (staging.sorts()) {
    product.min_m = product.m = sorted_rows(problem, tactic.group_tile().m);
    product.batch = {};
  }
  DequantizeSpec& dequantize = staging.dequantize;
  const bool by_row = problem.quantize >= Quantize::PerRow;
  const bool bytes = unit.input == DType::I8;
  const bool nibbles = multiplies_nibbles(problem, unit.input);
  if (problem.is_integer()) {
    product.a_affine.zero = signed_zero(problem.a.type, problem.a_affine.zero);
    product.b_affine.zero = signed_zero(problem.b_type(), problem.b_affine.zero);
    product.alpha *=
        (by_row ? 1 : problem.a_affine.scale) * problem.b_affine.scale / (nibbles ? 16 : 1);
    const bool has_zero = bytes && (by_row || product.a_affine.zero != 0);
    (problem.has_exact_sums() ? dequantize.a_zero : dequantize.group_zero) = has_zero;
    dequantize.b_zero = product.b_affine.zero != 0;
  }

  // Matrix units take no mix of signs, and a zero point needs the other operand's sums.
  if (!problem.weights && (tactic.copy_b || problem.b.type == DType::U8 || dequantize.a_zero)) {
    copy_b(problem, staging);
  }
  const bool scattered = staging.sorts() && !problem.sized_a().row_major();
  if (tactic.copy_a || scattered || dequantize.b_zero || dequantize.group_zero || nibbles ||
      (problem.is_integer() && (problem.a.type != DType::I8 || !bytes))) {
    copy_a(problem, unit.input, staging);
  }
  if (product.weights && product.weights->quantization && !product.backward) {
    dequantize.weights = product.weights->without_sizes();
  }
  return staging;
}

}  // namespace anygemm
