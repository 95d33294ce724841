#pragma once

#include "api/device.h"

namespace anygemm {

/// One way to multiply, on the device as `caps` describes it.
struct Check {
  DeviceCaps caps;
  MatrixUnit unit;
  Tactic tactic;

  /// The key of its finding.
  std::string name() const;
};

/// A route's check, with the smallest tile; nothing if it has no such kernel. `unit` gives the
/// types.
std::optional<Check> check_of(DeviceCaps caps, Route route, const MatrixUnit& unit, Staged staged);

/// Queues a small product whose answer is known, and gives the buffer that it writes.
BufferPtr pose(const Check& check, Device& device, Queue& queue);

/// What is wrong with that buffer's contents; empty if nothing is.
std::string judge(const Check& check, std::span<const u32> answer);

}  // namespace anygemm
