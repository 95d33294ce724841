// The dispatches that pack weights, and those that quantise floats to a scheme's own tensors.
#pragma once

#include "kernels/weights/schemes/scheme.h"
#include "plan/dispatch.h"
#include "plan/panels.h"

namespace anygemm {

/// Weights as the caller holds them.
struct Source {
  SourceSpec spec;
  WeightFormat format;  ///< Once packed.
  std::array<std::optional<SizedView>, kTensors.size()> tensors;

  /// The source of one panel.
  Source part(const Panel& panel) const;
};

/// The arguments that hold a source's tensors while it is packed into Arg::Out.
inline constexpr std::array kTensorArgs{Arg::B, Arg::Scales, Arg::Zeros};

struct Pass {
  std::vector<KernelSpec> kernels;
  std::vector<Dispatch> dispatches;
};

Pass plan_packing(const Source& source, const DeviceCaps& caps, const ArgOffsets& offsets);

/// From `floats` in Arg::A to codes in Arg::Out. The scales are Arg::Scales if they are kept, and
/// otherwise are written to Arg::Workspace.
Pass plan_quantizing(const SizedView& floats, const Source& target, bool keep_scales,
                     const DeviceCaps& caps, const ArgOffsets& offsets);

/// `batches` has strides in whole matrices. Each step of the batch reaches `count` of them.
void place_packed(DispatchWriter& writer, Port port, Arg arg, const WeightFormat& format,
                  View batches, u64 count = 1);

/// Finishes a dispatch of the kernel that pack_kernel() gives for values of `type`.
void append_packing(DispatchWriter& writer, DType type, u32 n, u32 k,
                    std::vector<Dispatch>& dispatches);

}  // namespace anygemm
