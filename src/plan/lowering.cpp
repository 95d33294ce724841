#include "plan/lowering.h"

#include "kernels/weights/layout.h"
#include "plan/split.h"

namespace anygemm {
namespace {

u64 tile_count(const Problem& problem, const Extent& tile) {
  return ceil_div(problem.m, tile.m) * ceil_div(problem.n, tile.n);
}

/// `batches` has strides in whole matrices.
void place_packed(DispatchWriter& writer, Port port, Arg arg, const WeightFormat& format,
                  View batches) {
  batches.offset *= matrix_vectors(format);
  for (u64& stride : batches.batch_stride) stride *= matrix_vectors(format);
  writer.place(port, arg, batches, matrix_vectors(format), kVectorBytes);
}

void place_operands(DispatchWriter& writer, const Problem& problem, bool swapped) {
  writer.place(Port::A, swapped ? Arg::B : Arg::A, problem.sized_a());
  if (problem.weights) {
    place_packed(writer, Port::B, Arg::B, *problem.weights, problem.b);
  } else {
    writer.place(Port::B, swapped ? Arg::A : Arg::B, problem.sized_b().transposed());
  }
}

void place_epilogue(DispatchWriter& writer, const Problem& problem) {
  writer.set_float(Param::Alpha, problem.alpha);
  writer.set_float(Param::Beta, problem.beta);
  if (problem.c) writer.place(Port::C, Arg::C, problem.sized(*problem.c));
  writer.place(Port::Out, Arg::Out, problem.sized(problem.out));
}

void place_partials(DispatchWriter& writer, Port port, const Split& split) {
  const SizedView& partials = split.partials;
  writer.set(Param::Splits, split.count);
  writer.set(Param::SplitDepth, split.depth);
  writer.set(Param::SplitStride, split.stride);
  writer.place(port, Arg::Workspace, partials.view,
               split.stride * (split.count - 1) + partials.rows * partials.columns,
               size_of(partials.view.type));
}

}  // namespace

std::vector<Dispatch> lower(const Plan& plan, const DeviceCaps& caps, u64 m,
                            const ArgOffsets& offsets) {
  Problem problem = plan.problem;
  problem.m = m;
  if (problem.empty()) return {};
  const Variant& variant = plan.variant_for(m);
  const auto start = [&](u32 kernel) {
    DispatchWriter writer(kernel, caps, offsets, problem.batch);
    writer.set(Param::M, problem.m);
    writer.set(Param::N, problem.n);
    writer.set(Param::K, problem.k);
    return writer;
  };

  std::vector<Dispatch> dispatches;
  const Split split = variant.gemm ? split_of(problem, variant.estimate.tactic) : Split{};
  if (variant.gemm) {
    DispatchWriter writer = start(*variant.gemm);
    place_operands(writer, problem, plan.swapped);
    if (variant.reduce) {
      place_partials(writer, Port::Out, split);
    } else {
      place_epilogue(writer, problem);
    }
    writer.append_to(dispatches,
                     tile_count(problem, variant.estimate.tactic.group_tile()) * split.count);
  }
  if (variant.reduce) {
    DispatchWriter writer = start(*variant.reduce);
    if (variant.gemm) place_partials(writer, Port::A, split);
    place_epilogue(writer, problem);
    writer.append_to(dispatches, tile_count(problem, ReduceKernel::kTile));
  }
  return dispatches;
}

std::vector<Dispatch> lower_packing(const SizedView& source, const WeightFormat& format,
                                    const DeviceCaps& caps, const ArgOffsets& offsets) {
  if (source.span() == 0) return {};
  constexpr Extent kTile = PackKernel::kTile;
  const u32 splits = ceil_div(format.k, kTile.k);
  DispatchWriter writer(0, caps, offsets, source.batch);
  writer.set(Param::M, 1);
  writer.set(Param::N, format.n);
  writer.set(Param::K, format.k);
  writer.set(Param::Splits, splits);
  writer.set(Param::SplitDepth, kTile.k);
  writer.place(Port::B, Arg::B, source);
  place_packed(writer, Port::Out, Arg::Out, format, {.batch_stride = {1}});
  std::vector<Dispatch> dispatches;
  writer.append_to(dispatches, u64{ceil_div(format.n, kTile.n)} * splits);
  return dispatches;
}

u64 packed_bytes(const WeightFormat& format) {
  return saturating_mul(saturating_mul(matrix_vectors(format), kVectorBytes), format.count);
}

}  // namespace anygemm
