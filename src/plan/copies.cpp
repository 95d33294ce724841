#include "plan/copies.h"

#include <algorithm>
#include <utility>

#include "kernels/spec.h"

namespace anygemm {
namespace {

constexpr u64 kMostCopyBytes = u64{1} << 30;  // The kernel counts bytes in 32 bits.

/// Copies a range to or from the scratch buffer.
void copy_range(const Range& from, const Range& to, const DeviceCaps& caps,
                std::vector<Dispatch>& dispatches) {
  for (u64 done = 0; done < from.size; done += kMostCopyBytes) {
    const u64 bytes = std::min(from.size - done, kMostCopyBytes);
    append_copy({from.arg, from.offset + done, bytes}, to.arg, to.offset + done, bytes, caps,
                dispatches);
  }
}

}  // namespace

void append_copy(const Lines& lines, Arg target, u64 start, u64 pitch, const DeviceCaps& caps,
                 std::vector<Dispatch>& dispatches) {
  const u64 most_bytes = std::min(most_tensor_bytes(caps), kMostCopyBytes);
  const u64 step = std::max<u64>(most_bytes / std::max(lines.stride, pitch), 1);
  for (u64 line = 0; line < lines.count; line += step) {
    const u64 count = std::min(step, lines.count - line);
    const u64 from = lines.start + line * lines.stride;
    const u64 to = start + line * pitch;
    const Range source =
        binding_of(lines.arg, from, (count - 1) * lines.stride + lines.bytes, caps);
    const Range copy = binding_of(target, to, count * pitch, caps);
    Dispatch dispatch{.kernel = kCopyKernel};
    dispatch.ranges[static_cast<u32>(Port::A)] = source;
    dispatch.ranges[static_cast<u32>(Port::Out)] = copy;
    dispatch.params[id_of(Param::M)] = count;
    dispatch.params[id_of(Param::N)] = pitch / 4;
    dispatch.params[id_of(Param::K)] = source.size / 4;
    dispatch.params[id_of(Port::A, Place::Offset)] = from - source.offset;
    dispatch.params[id_of(Port::A, Place::RowStride)] = static_cast<u32>(lines.stride);
    dispatch.params[id_of(Port::Out, Place::Offset)] = (to - copy.offset) / 4;
    append_grid(dispatch, ceil_div(count * pitch / 4, CopyKernel::kInvocations), caps, dispatches);
  }
}

std::vector<Dispatch> separate(const std::vector<Dispatch>& dispatches,
                               const ArgIdentities& identities, const DeviceCaps& caps) {
  const auto identity = [&](const Range& range) {
    return identities.at(static_cast<size_t>(range.arg));
  };
  std::vector<Dispatch> result;
  for (auto next = dispatches.begin(); next != dispatches.end();) {
    // Dispatches that share their ranges are parts of one grid, and share the copies too.
    const auto end = std::find_if(next, dispatches.end(), [&](const Dispatch& other) {
      return other.kernel != next->kernel || other.ranges != next->ranges;
    });
    auto ranges = next->ranges;
    Range& out = ranges.at(static_cast<u32>(Port::Out)).value();
    const Range home = out;
    std::vector<Range*> shared;
    u64 shared_bytes = 0;
    for (std::optional<Range>& range : ranges) {
      if (!range || &*range == &out || identity(*range) != identity(out) || out.size == 0) continue;
      shared.push_back(&*range);
      shared_bytes += range->size;
    }
    // The output is copied both ways, since it may have gaps that must stay as they are.
    if (shared_bytes > 2 * out.size) shared = {&out};

    u64 used = 0;
    for (Range* range : shared) {
      const Range copy{Arg::Scratch, used, range->size};
      copy_range(std::exchange(*range, copy), copy, caps, result);
      used += round_up(copy.size, kLargestAlignment);
    }
    for (; next != end; ++next) result.emplace_back(*next).ranges = ranges;
    if (out != home) copy_range(out, home, caps, result);
  }
  return result;
}

}  // namespace anygemm
