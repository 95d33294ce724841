#include "plan/cost.h"

#include <algorithm>
#include <cmath>

namespace anygemm {
namespace {

// One core of a GPU. The rates were fitted to timings of many tactics on an H100, so they are what
// kernels get, not what a data sheet says. Times are in cycles.
constexpr double kCyclesPerMicrosecond = 1755;
constexpr double kPartitions = 4;          // Each issues for its own subgroups.
constexpr double kProductsPerCycle = 365;  // In one partition.
constexpr double kInstructionsPerCycle = 0.807;
constexpr double kLoneProductsPerCycle = 258;  // For a subgroup with no other to overlap with.
constexpr double kNearBytesPerCycle = 93.1;
constexpr double kFarBytesPerCycle = 44.4;
constexpr double kMemoryBytesPerCycle = 13.2;  // If all cores are asking.
constexpr double kPassBytesPerCycle = 14.4;

constexpr double kCacheLatency = 460;
constexpr double kMemoryLatency = 900;  // On top of that.
constexpr double kBarrier = 101;
constexpr double kLaunch = 2980;
constexpr double kPassLaunch = 6250;
constexpr double kWaveStart = 2380;
constexpr double kSplit = 89.9;  // For each that is added up.

// For each output: by its bytes, by the parts that a drain adds up, and if it is stored alone.
constexpr double kStoreByte = 0.0377;
constexpr double kDrainPart = 0.0105;
constexpr double kLoneStore = 0.0731;
constexpr double kDrainRow = 42.7;

constexpr double kRegisters = 65536;
constexpr double kRegistersPerInvocation = 255;
constexpr double kSpillInstructions = 2.03;
constexpr double kSubgroups = 64;

/// The time for several resources that work side by side, but never overlap perfectly.
double overlapped(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time;
  return std::sqrt(std::sqrt(sum));
}

}  // namespace

CostModel::CostModel(const Problem& problem, const Staging& staging, const GemmKernel& kernel,
                     const DeviceCaps& caps)
    : problem_(problem),
      staging_(staging),
      kernel_(kernel),
      caps_(caps),
      work_(workload_of(kernel)),
      tile_(kernel.tactic.group_tile()),
      rows_(std::min<u64>(tile_.m, problem.m)),
      tiles_m_(std::max<u64>(ceil_div(problem.m, tile_.m), 1)),
      tiles_n_(std::max<u64>(ceil_div(problem.n, tile_.n), 1)) {}

double CostModel::most_resident() const {
  const double invocations = round_up(kernel_.invocations(), caps_.subgroup_size);
  const double fit =
      std::min({kRegisters / std::min(work_.registers, kRegistersPerInvocation) / invocations,
                kSubgroups * caps_.subgroup_size / invocations,
                caps_.resident_shared_bytes / (work_.shared_bytes + 1024)});
  return std::max(std::floor(fit), 1.0);
}

double CostModel::step(double resident, double cores) const {
  const Tactic& tactic = kernel_.tactic;
  const double invocations = resident * kernel_.invocations();
  const double subgroups = std::ceil(invocations / caps_.subgroup_size / kPartitions);
  const double allowed = std::min(kRegistersPerInvocation, kRegisters / kernel_.invocations());
  const double spilling = std::max(work_.registers - allowed, 0.0) * kSpillInstructions;
  const double instructions = work_.instructions + spilling;
  const double products = work_.products * caps_.subgroup_size;

  // Every tile reads its operands through the last-level cache, and one of them from memory.
  const double a_bytes = resident * rows_ * tile_.k * work_.a_bytes;
  const double b_bytes = resident * std::min<double>(tile_.n, problem_.n) * tile_.k * work_.b_bytes;
  const double cold_bytes = a_bytes / tiles_n_ + b_bytes / tiles_m_;

  const double barriers = tactic.staged == Staged::None          ? 0
                          : tactic.prefetch == Prefetch::InPlace ? 2
                                                                 : 1;
  const double alone = products / kLoneProductsPerCycle + instructions + barriers * kBarrier;
  // The skinny route asks for A only once it has asked for all of B.
  const double latency =
      kCacheLatency * (tactic.route == Route::Skinny ? 2 : 1) + kMemoryLatency / tiles_m_;
  const bool ahead = tactic.prefetch != Prefetch::None || tactic.staged == Staged::Both;
  return overlapped(
      {subgroups * (instructions / kInstructionsPerCycle + products / kProductsPerCycle),
       invocations * (work_.near_bytes + 4 * spilling) / kNearBytesPerCycle,
       (a_bytes + b_bytes) / kFarBytesPerCycle,
       cold_bytes * cores / caps_.cores / kMemoryBytesPerCycle,
       ahead ? overlapped({alone, latency}) : alone + latency});
}

double CostModel::wave(double resident, double cores, u32 splits) const {
  const double steps = ceil_div(ceil_div(problem_.k, splits), tile_.k);
  double each_output = kStoreByte * (splits > 1 ? 4 : size_of(problem_.out.type));
  if (work_.drains) each_output += kDrainPart * kernel_.tactic.workers.k;
  if (splits == 1 && kernel_.epilogue.out.width() == 1) each_output += kLoneStore;
  return kWaveStart + steps * step(resident, cores) + resident * rows_ * tile_.n * each_output +
         (work_.drains ? kDrainRow * kernel_.tactic.tile.m : 0);
}

double CostModel::passes(u32 splits) const {
  const auto pass = [&](double bytes) {
    return kPassLaunch + bytes / kPassBytesPerCycle / caps_.cores;
  };
  const auto count = [](const std::optional<Batch>& batch) { return batch ? batch->count() : 0.0; };
  const double m = problem_.m;
  const double n = problem_.n;
  const double copied =
      count(staging_.a_copies) * m * problem_.k * (size_of(problem_.a.type) + work_.a_bytes) +
      count(staging_.b_copies) * n * problem_.k * 2 * work_.b_bytes;
  // Partial sums are read with more effort than a plain copy takes.
  const double summed = 1.3 * m * n * problem_.batch.count() * (splits + 1) * 4;
  return (staging_.sorts() ? pass(0) : 0) + (copied > 0 ? pass(copied) : 0) +
         (splits > 1 ? pass(summed) + splits * kSplit : 0);
}

double CostModel::microseconds(u32 splits) const {
  const double groups = tiles_m_ * tiles_n_ * splits * problem_.batch.count();
  const double resident = most_resident();
  const double full_waves = std::floor(groups / (resident * caps_.cores));
  double cycles = kLaunch + passes(splits) + full_waves * wave(resident, caps_.cores, splits);
  if (const double rest = groups - full_waves * resident * caps_.cores; rest > 0) {
    const double last_resident = std::ceil(rest / caps_.cores);
    cycles += wave(last_resident, rest / last_resident, splits);
  }
  return cycles / kCyclesPerMicrosecond;
}

}  // namespace anygemm
