#include "plan/classify.h"

#include <algorithm>

namespace anygemm {
namespace {

constexpr u32 kFewRows = 8;

ResultSpec classify_result(const Problem& problem, const View& view) {
  if (problem.sized(view).has_aligned_runs(4)) return {view.type, Access::Quads};
  return {view.type, view.row_stride == 1 && problem.n > 1 ? Access::Columns : Access::Rows};
}

/// The narrowest type that holds both operands, after any rounding that the caller allows.
DType common_type(const Problem& problem) {
  const auto narrowed = [&](DType type) {
    return type == DType::F32 && problem.allow_f16_operands ? DType::F16 : type;
  };
  const DType a = narrowed(problem.a.type);
  return a == narrowed(problem.b_type()) ? a : DType::F32;
}

}  // namespace

StridedSpec classify_operand(const SizedView& operand, bool outer_varies) {
  const bool along_k = operand.row_major();
  const u32 vector = 16 / size_of(operand.view.type);
  const bool aligned = along_k ? operand.has_aligned_runs(vector)
                               : !outer_varies && operand.transposed().has_aligned_runs(vector);
  return {operand.view.type, along_k, aligned};
}

EpilogueSpec classify_epilogue(const Problem& problem, const DeviceCaps& caps) {
  EpilogueSpec spec{.out = classify_result(problem, problem.out),
                    .activation = problem.activation,
                    .storage16 = caps.storage16};
  if (problem.c) {
    spec.c = classify_result(problem, *problem.c);
    if (spec.out.access != Access::Quads || spec.c->access != Access::Quads) {
      spec.c->access = Access::Rows;
    }
  }
  return spec;
}

std::optional<MatrixUnit> choose_unit(const Problem& problem, const DeviceCaps& caps, Route route) {
  const DType input = common_type(problem);
  const bool f16_sums = problem.allow_f16_sums && input == DType::F16;
  if (route != Route::Matrix) {
    const DType type = f16_sums && caps.float16 ? DType::F16 : DType::F32;
    return MatrixUnit{.input = type, .sum = type};
  }
  const DType sum = f16_sums ? DType::F16 : DType::F32;
  for (const auto& types : {std::pair{input, sum}, {input, DType::F32}, {DType::F32, DType::F32}}) {
    const auto unit = std::ranges::find(caps.matrix_units, types, [](const MatrixUnit& listed) {
      return std::pair{listed.input, listed.sum};
    });
    if (unit != caps.matrix_units.end()) return *unit;
  }
  return std::nullopt;
}

GemmKernel gemm_kernel(const Problem& problem, const DeviceCaps& caps, const MatrixUnit& unit,
                       const Tactic& tactic) {
  GemmKernel kernel{
      .tactic = tactic,
      .a = classify_operand(problem.sized_a(), problem.min_m < problem.m),
      .b = classify_operand(problem.sized_b().transposed()),
      .unit = unit,
      .worker_size = tactic.route == Route::Matrix ? caps.subgroup_size : 1,
      .epilogue = classify_epilogue(problem, caps),
      .batched = problem.batch.rank > 0,
      .whole_steps = problem.k % tactic.group_tile().k == 0,
      .a_by_address = caps.operand_addresses,
      .b_by_address = problem.weights ? caps.weight_addresses : caps.operand_addresses};
  kernel.tactic.splits = 1;
  if (const u32 height = tactic.group_tile().m; problem.m <= height) {
    kernel.max_rows = problem.m <= kFewRows ? std::min<u32>(kFewRows, height) : height;
    if (problem.m == 1) kernel.max_rows = 1;
  }
  if (problem.weights) kernel.b = *problem.weights;
  // Some matrix units leave eight columns in a lane, and half as many stores fill whole sectors.
  if (tactic.route == Route::Matrix && size_of(problem.out.type) < 4 &&
      problem.sized(problem.out).has_aligned_runs(8) && tactic.workers.k == 1) {
    kernel.epilogue.out.access = Access::Octets;
  }
  if (tactic.splits > 1)
    kernel.epilogue = {.out = {unit.sum == DType::I32 ? DType::I32 : DType::F32, Access::Quads},
                       .partial = true};
  return kernel;
}

}  // namespace anygemm
