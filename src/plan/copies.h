// Copies that let a dispatch bind what the graphics API would refuse as it is.
#pragma once

#include "plan/dispatch.h"

namespace anygemm {

/// As Dispatch::kernel: the CopyKernel, which belongs to no plan.
constexpr u32 kCopyKernel = std::numeric_limits<u32>::max();

/// Bytes of a buffer, as lines of one length.
struct Lines {
  Arg arg;
  u64 start = 0;
  u64 bytes = 0;
  u64 count = 1;
  u64 stride = 0;
};

/// Copies lines to whole words from byte `start` of `target`, one after another, `pitch` bytes
/// apart. What follows each line's own bytes is arbitrary.
void append_copy(const Lines& lines, Arg target, u64 start, u64 pitch, const DeviceCaps& caps,
                 std::vector<Dispatch>& dispatches);

/// Equal for arguments that lie in one buffer.
using ArgIdentities = std::array<u64, kArgs>;

/// For APIs that let no dispatch read the buffer that it writes, even elsewhere. Whichever side is
/// the smaller goes by way of Arg::Scratch.
std::vector<Dispatch> separate(const std::vector<Dispatch>& dispatches,
                               const ArgIdentities& identities, const DeviceCaps& caps);

}  // namespace anygemm
