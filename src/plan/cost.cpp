#include "plan/cost.h"

#include <algorithm>
#include <cmath>

namespace anygemm {
double P[64] = {1755, 0.954427, 442.571, 0.907783, 94.3465, 119.42, 5730.99, 1725.64, 408.393, 220.984, 1.19444, 0.82339, 3238.62, 7.96622, 8.59507e-14, 5.44483, 4.256, 825.754, 1.31341, 3.6744e-15, 4.21485, 56.0545, 0.0376082, 8.217, 0.444071, 971.847, 3.65527, 2.37754, 0.469792, 0.572657};  // KNOB
namespace {

#define kCyclesPerMicrosecond 1755.0
#define kLaunchMicroseconds P[1]
#define kProductsPerCycle P[2]
#define kInstructionsPerCycle P[3]
#define kNearBytesPerCycle P[4]
#define kFarBytesPerCycle P[5]
#define kAllFarBytesPerCycle P[6]
#define kMemoryBytesPerCycle P[7]
#define kLatency P[8]
#define kBarrierCycles P[9]
#define kLoneInstructionCycles P[10]
#define kLoneProductCycles P[11]
#define kStartCycles P[12]
#define kStoreCycles P[13]
#define kDrainCycles P[14]
#define kSpillCost P[15]
#define kPassMicroseconds P[16]
#define kPassBytesPerCycle P[17]
#define kColdLatency P[25]
#define kNarrowStore P[27]
#define kMatrixIssue P[18]
#define kStoreOverlap P[24]

constexpr double kPartitions = 4;
constexpr double kRegistersPerCore = 65536;
constexpr double kMostRegisters = 255;
constexpr double kSubgroupsPerCore = 64;
constexpr double kSharedBytesPerCore = 100 << 10;

/// The time for several resources that work side by side, but never overlap perfectly.
double overlapped(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time;
  return std::sqrt(std::sqrt(sum));
}

/// A dispatch that only moves data.
double pass_microseconds(double bytes) {
  return kPassMicroseconds + bytes / kPassBytesPerCycle / kCyclesPerMicrosecond;
}

}  // namespace

CostModel::CostModel(const Problem& problem, const Staging& staging, const GemmKernel& kernel,
                     const DeviceCaps& caps)
    : problem_(problem),
      staging_(staging),
      kernel_(kernel),
      caps_(caps),
      work_(workload_of(kernel)),
      tiles_m_(std::max<u64>(ceil_div(problem.m, kernel.tactic.group_tile().m), 1)),
      tiles_n_(std::max<u64>(ceil_div(problem.n, kernel.tactic.group_tile().n), 1)) {}

double CostModel::wave_cycles(double resident, double cores, u32 splits) const {
  const Tactic& tactic = kernel_.tactic;
  const Extent tile = tactic.group_tile();
  const double invocations = resident * kernel_.invocations();
  const double subgroups =
      std::ceil(invocations / caps_.subgroup_size / kPartitions);  // In a partition.
  const double spilled = std::max(work_.registers - kMostRegisters, 0.0) * kSpillCost;
  const double instructions = work_.instructions + spilled;
  const double multiplying = work_.products * caps_.subgroup_size / kProductsPerCycle;

  // Every tile reads its operands through the last-level cache, and one of them from memory.
  const double rows = std::min<double>(tile.m, problem_.m);
  const double a_bytes = resident * rows * tile.k * work_.a_bytes;
  const double b_bytes = resident * std::min<double>(tile.n, problem_.n) * tile.k * work_.b_bytes;
  const double busy = cores / caps_.cores;

  // What one subgroup would take if it had the core to itself.
  const double own = multiplying * kLoneProductCycles + instructions * kLoneInstructionCycles +
                     (tactic.staged == Staged::None ? 0 : kBarrierCycles);
  const double latency = kLatency + kColdLatency / tiles_m_;
  const bool ahead = tactic.prefetch != Prefetch::None || tactic.staged == Staged::Both;
  const double step = overlapped({
      subgroups * multiplying,
      subgroups * (instructions / kInstructionsPerCycle + multiplying * kMatrixIssue),
      invocations * (work_.near_bytes + 4 * spilled) / kNearBytesPerCycle,
      (a_bytes + b_bytes) / std::min(kFarBytesPerCycle, kAllFarBytesPerCycle / 132 / busy),
      (a_bytes / tiles_n_ + b_bytes / tiles_m_) * busy / (kMemoryBytesPerCycle / 132),
      ahead ? overlapped({own, latency}) : own + latency,
  });

  const double steps = ceil_div(ceil_div(problem_.k, splits), tile.k);
  const double outputs = resident * rows * tile.n / 128;
  const bool narrow = kernel_.epilogue.out.width() == 1 && splits == 1;
  const double leaving = outputs * ((narrow ? kNarrowStore : 1) * kStoreCycles *
                                        (splits > 1 ? 4 : size_of(problem_.out.type)) +
                                    (work_.drains ? kDrainCycles * tactic.workers.k : 0));
  return kStartCycles + steps * step +
         leaving / std::pow(resident, kStoreOverlap) + (work_.drains ? P[21] * tactic.tile.m : 0);
}

double CostModel::microseconds(u32 splits) const {
  const double batches = problem_.batch.count();
  const double groups = std::max(tiles_m_ * tiles_n_ * splits * batches, 1.0);
  const double invocations = round_up(kernel_.invocations(), caps_.subgroup_size);
  const double resident = std::max(
      1.0, std::floor(std::min(
               {kRegistersPerCore / std::min(work_.registers, kMostRegisters) / invocations,
                kSubgroupsPerCore * caps_.subgroup_size / invocations,
                kSharedBytesPerCore / (work_.shared_bytes + 1024)})));
  const double waves = std::floor(groups / (resident * caps_.cores));
  const double rest = groups - waves * resident * caps_.cores;
  double cycles = waves > 0 ? waves * wave_cycles(resident, caps_.cores, splits) : 0;
  if (rest > 0) {
    const double last = std::ceil(rest / caps_.cores);
    cycles += wave_cycles(last, rest / last, splits);
  }

  const double m = problem_.m;
  const double n = problem_.n;
  const double k = problem_.k;
  double copied = 0;
  if (staging_.a_copies)
    copied += m * k * staging_.a_copies->count() * (size_of(problem_.a.type) + work_.a_bytes);
  if (staging_.b_copies) copied += n * k * staging_.b_copies->count() * 2 * work_.b_bytes;
  const double wide = 132.0 / caps_.cores;
  return kLaunchMicroseconds + cycles / kCyclesPerMicrosecond +
         (copied > 0 ? pass_microseconds(copied * wide) : 0) +
         (splits > 1 ? pass_microseconds(m * n * batches * (splits + 1) * 4 * wide * P[29]) +
                           splits * P[26] / 100
                     : 0);
}

}  // namespace anygemm
