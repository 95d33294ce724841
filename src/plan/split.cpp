#include "plan/split.h"

#include "plan/dispatch.h"

namespace anygemm {

Split split_of(const Staging& staging, const Tactic& tactic) {
  const Problem& problem = staging.product;
  Split split;
  split.depth = round_up(ceil_div(problem.k, tactic.splits), tactic.group_tile().k);
  split.count = ceil_div(problem.k, split.depth);
  // Rows are padded, so that sums always move four at a time.
  View view{.type = DType::F32,
            .offset = staging.bytes / 4,
            .row_stride = round_up(problem.n, 4),
            .column_stride = 1};
  split.stride = view.row_stride * problem.m;
  for (u32 axis = problem.batch.rank; axis-- > 0;) {
    view.batch_stride[axis] = split.stride;
    split.stride *= problem.batch.size[axis];
  }
  split.partials = {view, problem.m, view.row_stride, problem.batch};
  return split;
}

bool sums_fit(const Staging& staging, const Tactic& tactic, const DeviceCaps& caps) {
  return split_of(staging, tactic).bytes() <= most_tensor_bytes(caps);
}

std::vector<u32> useful_splits(const Problem& problem, const DeviceCaps& caps,
                               const Tactic& tactic) {
  constexpr u32 kGroupsPerCore = 4;
  constexpr u32 kMinSteps = 4;
  constexpr u32 kMaxSplits = 256;
  const Extent tile = tactic.group_tile();
  const u64 tiles =
      ceil_div(problem.m, tile.m) * ceil_div(problem.n, tile.n) * problem.batch.count();
  std::vector<u32> splits{1};
  for (u32 count = 2; count <= kMaxSplits; count += std::max(std::bit_floor(count) / 2, 1U)) {
    if (tiles * count > u64{kGroupsPerCore} * caps.cores ||
        problem.k / count < kMinSteps * tile.k) {
      break;
    }
    splits.push_back(count);
  }
  return splits;
}

}  // namespace anygemm
