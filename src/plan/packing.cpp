#include "plan/packing.h"

#include "kernels/weights/layout.h"
#include "plan/classify.h"

namespace anygemm {

Source Source::part(const Panel& panel) const {
  const u32 ways = format.gated ? 2 : 1;
  const Scheme& scheme = scheme_of(spec);
  const Shapes before = scheme.shapes(spec, panel.first_row / ways, format.k);
  const Shapes own = scheme.shapes(spec, panel.format.n / ways, format.k);
  Source result{spec, panel.format, tensors};
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i]) continue;
    SizedView& tensor = *result.tensors[i];
    View& view = tensor.view;
    // Some tensors have a column for each row of the weights.
    view.offset += panel.first_matrix * view.batch_stride[0] +
                   (before[i]->rows < tensor.rows ? before[i]->rows * view.row_stride
                                                  : before[i]->columns * view.column_stride);
    tensor.rows = own[i]->rows;
    tensor.columns = own[i]->columns;
    tensor.batch.size[0] = panel.format.count;
  }
  if (scheme.code == nullptr) result.spec.values = classify_operand(*result.tensors[0]);
  return result;
}

void place_packed(DispatchWriter& writer, Port port, Arg arg, const WeightFormat& format,
                  View batches, u64 count) {
  const u64 vectors = matrix_vectors(format);
  for (u64& stride : batches.batch_stride) stride *= vectors;
  if (format.in_image) batches.image = kWeightsImage;
  writer.place(port, arg, batches, vectors * count, kVectorBytes);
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
  // An image is filled from a buffer, since codes are packed a word at a time.
  WeightFormat in_buffer = format;
  in_buffer.in_image = false;
  place_packed(writer, Port::Out, format.in_image ? Arg::Workspace : Arg::Out, in_buffer,
               {.batch_stride = {1}});
  Pass pass{{pack_kernel(source.spec, caps)}};
  append_packing(writer, source.spec.values.type, format.n / (format.gated ? 2 : 1), format.k,
                 pass.dispatches);
  if (!format.in_image) return pass;

  const u64 vectors = packed_bytes(format) / kVectorBytes;
  DispatchWriter texels(pass.kernels.size(), caps, offsets, {});
  pass.kernels.emplace_back(TexelsKernel{});
  texels.set(Param::N, vectors);
  place_packed(texels, Port::A, Arg::Workspace, in_buffer, {}, format.count);
  place_packed(texels, Port::Out, Arg::Out, format, {}, format.count);
  texels.append_to(pass.dispatches, ceil_div(vectors, TexelsKernel::kInvocations));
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
