#include "plan/cost.h"

#include <algorithm>
#include <cmath>

#include "plan/workload.h"

namespace anygemm {
namespace {

/// The time for several resources that work side by side, but never overlap perfectly.
double overlapped(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time;
  return std::cbrt(sum);
}

}  // namespace

CostModel::CostModel(const Problem& problem, const Staging& staging, const GemmKernel& kernel,
                     const DeviceCaps& caps)
    : problem_(problem), staging_(staging), kernel_(kernel), caps_(caps), work_(workload_of(kernel)) {}

double CostModel::microseconds(u32 splits) const {
  const Workload& work = work_; const Problem& problem = problem_; const DeviceCaps& caps = caps_; const GemmKernel& kernel = kernel_;
  const Extent tile = kernel.tactic.group_tile();
  const double threads = kernel.invocations();
  const double groups = 1.0 * ceil_div(problem.m, tile.m) * ceil_div(problem.n, tile.n) * splits * problem.batch.count();
  const double steps = ceil_div(ceil_div(problem.k, splits), tile.k);
  const double per_core = std::ceil(groups / caps.cores);
  const double resident = std::clamp(std::floor(65536 / (work.registers * threads)), 1.0, per_core);
  const double far = (std::min<u64>(tile.m, problem.m) * work.a_bytes + tile.n * work.b_bytes) * tile.k;
  const double step = overlapped({resident * std::max(threads, 128 / resident) * work.products / 1380, resident * threads * work.instructions / 128,
     resident * threads * work.near_bytes / 160, resident * far / 40, 500.0});
  return (staging_.bytes ? 2.5 + staging_.bytes / 1e6 : 0) + (splits > 1 ? 4.5 : 2) + per_core / resident * (steps * step + 2000) / 1755;
}

}  // namespace anygemm
