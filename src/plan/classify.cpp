#include "plan/classify.h"

#include <algorithm>

#include "kernels/weights/layout.h"

namespace anygemm {
namespace {

constexpr u32 kFewRows = 8;

/// `wide` is the access to use if the view's runs allow it.
ResultSpec classify_result(const Problem& problem, const View& view, Access wide) {
  ResultSpec spec{view.type, wide, view.image};
  if (wide < Access::Rows && problem.sized(view).has_aligned_runs(spec.width())) return spec;
  spec.access = view.row_stride == 1 && problem.n > 1 ? Access::Columns : Access::Rows;
  return spec;
}

/// Whether a kernel's parameters leave room for the addresses of its operands.
bool has_room_for_addresses(const Problem& problem) {
  if (problem.experts) return !problem.residual && !problem.c;
  return !problem.residual || problem.batch.rank == 0;
}

EpilogueSpec classify_epilogue(const Staging& staging, const DeviceCaps& caps) {
  const Problem& problem = staging.source;
  // Every loop can hand over four sums at once. Bytes must fill a word.
  const Access wide = !problem.is_gated()         ? Access::Quads
                      : is_byte(problem.out.type) ? Access::Rows
                                                  : Access::Pairs;
  EpilogueSpec spec{.dequantize = staging.dequantize,
                    .out = classify_result(problem, problem.out, wide),
                    .activation = problem.activation,
                    // A batch's strides leave no room among the parameters for more addresses.
                    .reach = {caps.storage16, caps.operand_addresses && problem.batch.rank == 0 &&
                                                  !problem.experts},
                    .gated = problem.is_gated(),
                    .sorted = staging.sorts()};
  if (problem.out.image) spec.out.access = Access::Quads;
  const auto beside_out = [&](const View& view) {
    ResultSpec result = classify_result(problem, view, spec.out.access);
    result.access = std::min(result.access, Access::Rows);
    return result;
  };
  if (problem.c) spec.c = beside_out(*problem.c);
  if (problem.residual) spec.residual = beside_out(*problem.residual);
  return spec;
}

/// The narrowest float type that holds both operands, after any rounding that the caller allows.
/// Quantised weights are decoded to the type of A, and codes of A fit in fp16.
DType common_type(const Problem& problem) {
  const auto narrowed = [&](DType type) {
    return type == DType::F32 && problem.allow_f16_operands ? DType::F16 : type;
  };
  const DType a = narrowed(problem.a.type);
  if (problem.is_integer()) return a == DType::F32 ? a : DType::F16;
  if (is_float(problem.b_type())) return a == narrowed(problem.b_type()) ? a : DType::F32;
  // In the backward pass, no channel factor can bring weights into fp16's range.
  return problem.backward && a == DType::F16 ? narrowed(DType::F32) : a;
}

/// Whether an integer product can run on a unit's bytes: no instruction may straddle two groups.
bool suits_bytes(const Problem& problem, const MatrixUnit& unit, Route route) {
  if (!problem.weights) return true;
  const u32 group = problem.weights->group();
  return problem.weights->quantization->multiplies_as_bytes() &&
         group % std::max(unit.shape.k, kCell.depth) == 0 &&
         (group == 0 || route != Route::Matrix || unit.sum_lanes);
}

std::optional<MatrixUnit> find_unit(const DeviceCaps& caps, DType input, DType sum) {
  const auto unit = std::ranges::find_if(caps.matrix_units, [&](const MatrixUnit& listed) {
    return listed.input == input && listed.sum == sum;
  });
  return unit == caps.matrix_units.end() ? std::nullopt : std::optional(*unit);
}

/// NVIDIA multiplies a matrix in halves of 8 columns, and drops a half that nothing reads. So few
/// rows cost half as much as columns. A and B must spread their outer axes over the lanes alike.
bool is_better_transposed(const GemmKernel& kernel) {
  const MatrixUnit& unit = kernel.unit;
  return kernel.tactic.staged == Staged::None && 2 * kernel.live_rows() <= unit.shape.m &&
         unit.a_lanes && unit.b_lanes && unit.sum_lanes &&
         unit.a_lanes->row.lane_bit == unit.b_lanes->column.lane_bit;
}

u32 pass_invocations(const DeviceCaps& caps, u32 wanted) {
  return std::bit_floor(std::min(wanted, caps.max_invocations));
}

}  // namespace

StridedSpec classify_operand(const SizedView& operand, bool outer_varies) {
  const bool along_k = operand.row_major();
  const u32 vector = 16 / size_of(operand.view.type);
  const bool aligned = along_k ? operand.has_aligned_runs(vector)
                               : !outer_varies && operand.transposed().has_aligned_runs(vector);
  return {operand.view.type, along_k, aligned, operand.view.image};
}

std::optional<MatrixUnit> choose_unit(const Problem& problem, const DeviceCaps& caps, Route route) {
  const bool matrix = route == Route::Matrix;
  if (problem.is_integer()) {
    auto bytes = matrix ? find_unit(caps, DType::I8, DType::I32)
                        : MatrixUnit{.input = DType::I8, .sum = DType::I32};
    if (bytes && suits_bytes(problem, *bytes, route)) return bytes;
    if (problem.has_exact_sums()) return std::nullopt;
  }
  const DType input = common_type(problem);
  // Decoded weights fill fp16's range, so their sums would not fit in it.
  const bool f16_sums = problem.allow_f16_sums && input == DType::F16 && is_float(problem.b_type());
  if (!matrix) {
    const DType type = f16_sums && caps.float16 ? DType::F16 : DType::F32;
    return MatrixUnit{.input = type, .sum = type};
  }
  std::optional<MatrixUnit> unit = find_unit(caps, input, f16_sums ? DType::F16 : DType::F32);
  if (!unit) unit = find_unit(caps, input, DType::F32);
  return unit ? unit : find_unit(caps, DType::F32, DType::F32);
}

GemmKernel gemm_kernel(const Staging& staging, const DeviceCaps& caps, const MatrixUnit& unit,
                       const Tactic& tactic) {
  const Problem& problem = staging.product;
  const Extent tile = tactic.group_tile();
  const bool own_weights = problem.weights && !staging.b_copies;
  const bool roomy = has_room_for_addresses(problem);
  GemmKernel kernel{
      .tactic = {tactic.route, tactic.tile, tactic.workers, tactic.staged, tactic.prefetch},
      .a = classify_operand((staging.gathers() ? staging.source : problem).sized_a(),
                            problem.min_m < problem.m),
      .b = classify_operand(problem.sized_b().transposed()),
      .unit = unit,
      .worker_size = tactic.route == Route::Matrix ? caps.subgroup_size : 1,
      .epilogue = classify_epilogue(staging, caps),
      .batched = problem.batch.rank > 0,
      .whole_steps = problem.k % tile.k == 0,
      .integer_dot = caps.integer_dot,
      .a_by_address = roomy && caps.operand_addresses,
      .b_by_address = roomy && (own_weights ? caps.weight_addresses : caps.operand_addresses),
      .routing = staging.routing,
      .gathers_a = staging.gathers()};
  if (problem.weights) {
    kernel.b = PackedSpec{own_weights ? *problem.weights : problem.weights->without_sizes(),
                          problem.backward};
  }
  if (problem.m <= tile.m) {
    kernel.max_rows =
        problem.m == 1 ? 1 : std::min(problem.m <= kFewRows ? kFewRows : tile.m, tile.m);
  }
  if (is_better_transposed(kernel)) kernel.unit = transposed(unit);
  // Some matrix units leave eight columns in a lane, and half as many stores fill whole sectors.
  if (tactic.route == Route::Matrix && tactic.staged != Staged::Both && tactic.workers.k == 1 &&
      size_of(problem.out.type) < 4 && !problem.out.image &&
      staging.source.sized(problem.out).has_aligned_runs(8)) {
    const Access wide = kernel.epilogue.out.access =
        problem.is_gated() ? Access::Quads : Access::Octets;
    if (problem.residual && size_of(problem.residual->type) < 4 &&
        staging.source.sized(*problem.residual).has_aligned_runs(8)) {
      kernel.epilogue.residual->access = wide;
    }
  }
  if (tactic.splits > 1) {
    kernel.epilogue = {
        .out = {kernel.sum_type(), Access::Quads}, .partial = true, .reach = kernel.epilogue.reach};
  }
  return kernel;
}

ReduceKernel reduce_kernel(const Staging& staging, const DeviceCaps& caps, DType sums) {
  const Problem& problem = staging.product;
  return {classify_epilogue(staging, caps), sums, problem.k > 0, problem.batch.rank > 0};
}

RowsKernel rows_kernel(const Staging& staging, const DeviceCaps& caps) {
  const Problem& problem = staging.source;
  const u32 team = team_size(ceil_div(problem.k, RowsKernel::kRun), pass_invocations(caps, 256));
  RowsKernel kernel{.source = classify_operand(problem.sized_a(), problem.min_m < problem.m),
                    .type = staging.product.a.type,
                    .quantize = problem.quantize,
                    .for_nibbles = multiplies_nibbles(problem, staging.product.a.type),
                    .negatable = staging.dequantize.group_zero,
                    .team = team,
                    .invocations = std::max(team, 128U),
                    .batched = staging.product.batch.rank > 0,
                    .sorted = staging.sorts()};
  if (problem.rows) {
    kernel.scales = problem.rows->scales.type;
    kernel.zeros = problem.rows->zeros.type;
  }
  return kernel;
}

SortKernel sort_kernel(const Staging& staging, const Tactic& tactic, const DeviceCaps& caps) {
  return {staging.routing.value(), tactic.group_tile().m, pass_invocations(caps, 1024)};
}

KernelSpec pack_kernel(const SourceSpec& source, const DeviceCaps& caps) {
  if (is_float(source.values.type)) return PackFloatsKernel{source.values, source.gated};
  return PackCodesKernel{source,
                         pass_invocations(caps, std::min(caps.max_shared_bytes / 32, 512U))};
}

u32 team_size(u64 steps, u32 invocations) {
  return std::clamp<u64>(std::bit_floor(steps), 1, invocations);
}

}  // namespace anygemm
