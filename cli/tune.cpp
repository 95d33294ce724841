#include <fmt/format.h>

#include <map>

#include "check/parallel.h"
#include "commands.h"
#include "stopwatch.h"

namespace cli {
namespace {

constexpr uint64_t kCheckedOutputs = 512;
constexpr double kSampleMicroseconds = 1000;
// A winner must beat the planner's choice by more than timings vary.
constexpr double kLeastGain = 1.02;

struct Entrant {
  ag_tactic tactic{};
  std::optional<ag::Plan> plan;
  std::string failure;
};

/// The first of them, and a few of each route: on some devices only tuning chooses matrices.
std::vector<ag_tactic> shortlist(std::vector<ag_tactic> tactics, size_t count) {
  std::map<ag_route, size_t> seen;
  size_t place = 0;
  std::erase_if(tactics, [&](const ag_tactic& tactic) {
    const bool leads_route = seen[tactic.route]++ < count / 8;
    return place++ >= count && !leads_route;
  });
  return tactics;
}

/// Returns whether every candidate was right.
bool tune_row(const ag::Device& device, Stopwatch& stopwatch, const Row& row, size_t candidates) {
  const std::string label = fmt::format("{} {}x{}x{}", row.scheme, row.m, row.n, row.k);
  check::Trial trial(device, case_of(row, device));
  const std::vector<ag_tactic> tactics = shortlist(device.tactics(trial.gemm()), candidates);
  std::vector<Entrant> entrants(tactics.size());
  // All compiling comes first, since the GPU lowers its clock while the host works.
  check::in_parallel(entrants.size(), [&](size_t i) {
    entrants[i].tactic = tactics[i];
    try {
      entrants[i].plan.emplace(device, trial.gemm(tactics[i].name));
    } catch (const ag::Error& error) {
      entrants[i].failure = error.what();
    }
  });

  const Rotation rotation(trial);
  const Entrant* winner = nullptr;
  double first_us = 0;
  double best_us = INFINITY;
  bool all_right = true;
  for (size_t i = 0; i < entrants.size(); ++i) {
    Entrant& entrant = entrants[i];
    fmt::print(stderr, "\r{}: {} of {}", label, i + 1, entrants.size());
    if (entrant.plan) entrant.failure = trial.run(*entrant.plan, kCheckedOutputs).failure;
    if (!entrant.failure.empty()) {
      fmt::println(stderr, "\nWRONG: {}", entrant.failure);
      all_right = false;
      continue;
    }
    const double us =
        stopwatch.time(rotation.bind(*entrant.plan), kSampleMicroseconds).microseconds;
    if (winner == nullptr) first_us = us;
    if (us < best_us && (winner == nullptr || us * kLeastGain < first_us)) {
      winner = &entrant;
      best_us = us;
    }
  }
  fmt::println(stderr, "");
  if (winner == nullptr) return false;
  device.prefer(trial.gemm(winner->tactic.name));
  device.save_cache();
  fmt::println("{:<28}{:>10.1f} us, from {:.1f}  {}", label, best_us, first_us,
               winner->tactic.name);
  return all_right;
}

}  // namespace

int tune(const ag::Device& device, const std::vector<Row>& rows, size_t candidates) {
  Stopwatch stopwatch(device);
  bool all_right = true;
  for (const Row& row : rows) {
    if (row.scheme != kRequant) all_right &= tune_row(device, stopwatch, row, candidates);
  }
  return all_right ? 0 : 1;
}

}  // namespace cli
