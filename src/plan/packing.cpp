#include "plan/packing.h"

#include "kernels/weights/layout.h"
#include "plan/classify.h"

namespace anygemm {

void place_packed(DispatchWriter& writer, Port port, Arg arg, const WeightFormat& format,
                  View batches) {
  const u64 vectors = matrix_vectors(format);
  for (u64& stride : batches.batch_stride) stride *= vectors;
  writer.place(port, arg, batches, vectors, kVectorBytes);
}

void append_packing(DispatchWriter& writer, DType type, u32 n, u32 k,
                    std::vector<Dispatch>& dispatches) {
  constexpr Extent kTile = PackFloatsKernel::kTile;
  static_assert(kTile.n == PackCodesKernel::kTile.n);
  const u32 splits = is_float(type) ? ceil_div(k, kTile.k) : 1;
  writer.set_sizes(1, n, k);
  writer.set(Param::Splits, splits);
  writer.set(Param::SplitDepth, kTile.k);
  writer.append_to(dispatches, u64{ceil_div(n, kTile.n)} * splits);
}

Pass plan_packing(const Source& source, const DeviceCaps& caps, const ArgOffsets& offsets) {
  const WeightFormat& format = source.format;
  if (format.n == 0 || format.k == 0) return {};
  DispatchWriter writer(0, caps, offsets, source.tensors[0]->batch);
  for (size_t i = 0; i < kTensors.size(); ++i) {
    if (source.tensors[i]) writer.place(kTensorPorts[i], kTensorArgs[i], *source.tensors[i]);
  }
  place_packed(writer, Port::Out, Arg::Out, format, {.batch_stride = {1}});
  Pass pass{{pack_kernel(source.spec, caps)}};
  append_packing(writer, source.spec.values.type, format.n, format.k, pass.dispatches);
  return pass;
}

Pass plan_quantizing(const SizedView& floats, const Source& target, bool keep_scales,
                     const DeviceCaps& caps, const ArgOffsets& offsets) {
  if (floats.span() == 0) return {};
  const SizedView& codes = *target.tensors[0];
  const SizedView& scales = *target.tensors[1];
  const u32 bits = target.format.quantization->bits;
  const u64 group = floats.columns / scales.rows;
  Pass pass;
  const auto add = [&](const auto& kernel, Arg arg, const SizedView& result) {
    DispatchWriter writer(pass.kernels.size(), caps, offsets, floats.batch);
    pass.kernels.emplace_back(kernel);
    writer.set_sizes(result.rows, result.columns, floats.columns);
    writer.set(Param::GroupSize, group);
    writer.place(Port::A, Arg::A, floats);
    if (arg == Arg::Out) writer.place(Port::B, keep_scales ? Arg::Scales : Arg::Workspace, scales);
    writer.place(Port::Out, arg, result);
    writer.append_to(pass.dispatches, result.rows * ceil_div(result.columns, kernel.tile().n));
  };
  if (!keep_scales) {
    const u32 team = team_size(group / 4, ScalesKernel::kInvocations);
    add(ScalesKernel{floats.view.type, scales.view.type, bits, team}, Arg::Workspace, scales);
  }
  const ResultSpec bytes{DType::U8, codes.has_aligned_runs(4) ? Access::Quads : Access::Rows};
  add(CodesKernel{floats.view.type, scales.view.type, bits, bytes}, Arg::Out, codes);
  return pass;
}

}  // namespace anygemm
