#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/caps.h"
#include "core/view.h"
#include "kernels/params.h"

namespace anygemm {

/// A buffer that a call is given. Those from Out on are written, and the last three are the job's
/// own.
enum class Arg { A, B, C, Scales, Zeros, Residual, Ids, Out, Workspace, Routes, Gathered, Scratch };
constexpr size_t kArgs = 12;

// Past these, planning and recording alone would take too long.
constexpr u64 kMostPieces = 1 << 16;
constexpr u64 kMostDispatches = 1 << 18;

const char* name_of(Arg arg);

/// Where each argument starts in its buffer, in bytes.
using ArgOffsets = std::array<u64, kArgs>;

/// Bytes of an argument's buffer.
struct Range {
  Arg arg = Arg::A;
  u64 offset = 0;
  u64 size = 0;

  bool operator==(const Range&) const = default;
};

/// The most bytes of one tensor in a dispatch. It fits in a binding wherever it starts, two fit in
/// a buffer, and kernels can count its elements.
inline u64 most_tensor_bytes(const DeviceCaps& caps) {
  return std::min({caps.max_binding_bytes, caps.max_buffer_bytes / 2, kMaxElements - (1 << 20)}) -
         2 * kLargestAlignment;
}

/// How an input lies once it has been copied, because its lines were too far apart for a binding.
SizedView gathered(const SizedView& input);

/// The range that a device can bind to reach `size` bytes from `start`.
Range binding_of(Arg arg, u64 start, u64 size, const DeviceCaps& caps);

/// One launch of a kernel.
struct Dispatch {
  u32 kernel = 0;
  u32 groups = 1;
  u64 work = 0;       ///< Arithmetic operations, roughly.
  bool waits = true;  ///< For the dispatches before it.
  Params params{};
  std::array<std::optional<Range>, kPorts> ranges;
};

/// Appends the dispatches that run `groups` workgroups like `model`'s one, each within the device's
/// limit on workgroups and its budget.
void append_grid(Dispatch model, u64 groups, const DeviceCaps& caps,
                 std::vector<Dispatch>& dispatches);

/// Fills in a dispatch, and cuts it to what kernels and the device can take.
class DispatchWriter {
 public:
  DispatchWriter(u32 kernel, const DeviceCaps& caps, const ArgOffsets& offsets, const Batch& batch)
      : dispatch_{.kernel = kernel}, caps_(caps), offsets_(offsets), batch_(batch) {}

  void set(Param param, u64 value) { dispatch_.params[id_of(param)] = static_cast<u32>(value); }
  void set_sizes(u64 m, u64 n, u64 k);
  void set_float(Param param, float value) { set(param, std::bit_cast<u32>(value)); }

  /// Binds `span` elements of each matrix of a view.
  void place(Port port, Arg arg, const View& view, u64 span, u32 element_bytes);
  void place(Port port, Arg arg, const SizedView& sized);
  /// Binds all of a batch of rank 1, which the kernel steps through by itself.
  void place_slots(Port port, Arg arg, const SizedView& sized);

  /// Appends the dispatches that give each matrix of the batch this many workgroups.
  void append_to(std::vector<Dispatch>& dispatches, u64 groups_per_matrix, u64 work_per_group = 0);

 private:
  struct Placement {
    Port port;
    Arg arg;
    View view;
    u64 span;
    u32 element_bytes;
    u64 rows = 0;  ///< If it is a plain matrix.
    u64 columns = 0;
  };

  using Axes = std::array<u32, 2>;

  void bind(const Placement& placement, u64 repeat, const Axes& kernel_axes,
            std::vector<Dispatch>& dispatches);
  /// Copies the matrices that start at byte `start` to Arg::Gathered, and gives their new view.
  SizedView gather(Arg arg, u64 start, const SizedView& part,
                   std::vector<Dispatch>& dispatches) const;

  Dispatch dispatch_;
  const DeviceCaps& caps_;
  const ArgOffsets& offsets_;
  Batch batch_;
  std::vector<Placement> placements_;
  u64 gathered_bytes_ = 0;  ///< For the dispatch in hand.
};

}  // namespace anygemm
