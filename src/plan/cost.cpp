#include "plan/cost.h"

namespace anygemm {

double predict(const Problem& problem, const DeviceCaps& caps, const GemmKernel& kernel,
               u32 splits) {
  const Extent tile = kernel.tactic.group_tile();
  const u64 groups =
      ceil_div(problem.m, tile.m) * ceil_div(problem.n, tile.n) * splits * problem.batch.count();
  const double rate = kernel.tactic.route == Route::Matrix ? 2e6 : 2e5;
  return 2.0 * (splits > 1 ? 2 : 1) +
         ceil_div(groups, caps.cores) * tile.m * tile.n * (problem.k / splits) / rate;
}

}  // namespace anygemm
