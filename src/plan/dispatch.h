#pragma once

#include <optional>
#include <vector>

#include "core/caps.h"
#include "core/view.h"
#include "kernels/params.h"

namespace anygemm {

/// A buffer that a call is given. Those from Out on are written, and the last two are the job's
/// own.
enum class Arg { A, B, C, Scales, Zeros, Out, Workspace, Gathered, Scratch };
constexpr size_t kArgs = 9;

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

/// The most bytes that one binding can hold wherever they start.
inline u64 most_tensor_bytes(const DeviceCaps& caps) {
  return caps.max_binding_bytes - 2 * kLargestAlignment;
}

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

  /// Appends the dispatches that give each matrix of the batch this many workgroups.
  void append_to(std::vector<Dispatch>& dispatches, u64 groups_per_matrix, u64 work_per_group = 0);

 private:
  struct Placement {
    Port port;
    Arg arg;
    View view;
    u64 span;
    u32 element_bytes;
  };

  void bind(const Placement& placement, u64 repeat, const std::array<u32, 2>& kernel_axes);

  Dispatch dispatch_;
  const DeviceCaps& caps_;
  const ArgOffsets& offsets_;
  Batch batch_;
  std::vector<Placement> placements_;
};

}  // namespace anygemm
