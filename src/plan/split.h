// Split-K: several workgroups share a tile's depth, and a second dispatch adds up their sums.
#pragma once

#include <vector>

#include "plan/staging.h"

namespace anygemm {

struct Split {
  u32 count = 1;
  u32 depth = 0;       ///< The K of each split but the last.
  SizedView partials;  ///< One split's sums in the workspace.
  u64 stride = 0;      ///< Elements from one split's sums to the next's.

  u64 bytes() const { return saturating_mul(stride, u64{count} * size_of(partials.view.type)); }
};

/// The sums follow the copies in the workspace.
Split split_of(const Staging& staging, const Tactic& tactic);

/// Whether one binding holds them.
bool sums_fit(const Staging& staging, const Tactic& tactic, const DeviceCaps& caps);

/// The numbers of splits that could pay: more than one only if tiles are too few for the GPU.
std::vector<u32> useful_splits(const Problem& problem, const DeviceCaps& caps,
                               const Tactic& tactic);

}  // namespace anygemm
