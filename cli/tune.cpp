#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "check/parallel.h"
#include "commands.h"
#include "row_table.h"
#include "stopwatch.h"

namespace cli {
namespace {

constexpr uint64_t kCheckedOutputs = 512;
constexpr double kSampleMicroseconds = 1000;
// A winner must beat the planner's choice by more than timings vary.
constexpr double kLeastGain = 1.02;
constexpr const char* kColumns = "{:>10}  {:>10}  {:>5}  {}";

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

class Tuner {
 public:
  Tuner(const ag::Device& device, const Report& report, size_t candidates)
      : device_(device), report_(report), candidates_(candidates), stopwatch_(device) {}

  void tune(const Row& row, const std::string& label, Finding& finding) {
    check::Trial trial(device_, case_of(row, device_));
    // All compiling comes first, since the GPU lowers its clock while the host works.
    std::vector<Entrant> entrants = compile(trial, label);
    const Rotation rotation(trial);
    const Entrant* winner = nullptr;
    double first_us = 0;
    double best_us = INFINITY;
    std::vector<std::string> failures;
    for (size_t done = 0; Entrant& entrant : entrants) {
      report_.progress(fmt::format("{}: {} of {} timed", label, done++, entrants.size()));
      if (entrant.plan) entrant.failure = trial.run(*entrant.plan, kCheckedOutputs).failure;
      if (!entrant.failure.empty()) {
        failures.push_back(entrant.failure);
        continue;
      }
      const double us =
          stopwatch_.time(rotation.bind(*entrant.plan), kSampleMicroseconds).microseconds;
      if (winner == nullptr) first_us = us;
      if (us < best_us && (winner == nullptr || us * kLeastGain < first_us)) {
        winner = &entrant;
        best_us = us;
      }
    }
    if (winner == nullptr) throw std::runtime_error("no tactic was right: " + failures.at(0));
    device_.prefer(trial.gemm(winner->tactic.name));
    device_.save_cache();

    finding.cells =
        fmt::format(kColumns, fmt::format("{:.1f}", best_us), fmt::format("{:.1f}", first_us),
                    entrants.size(), winner->tactic.name);
    for (const std::string& failure : failures) finding.cells += "\n  WRONG: " + failure;
    finding.failed = !failures.empty();
    finding.fields.update({{"us", best_us},
                           {"before_us", first_us},
                           {"tried", entrants.size()},
                           {"route", ag_route_name(winner->tactic.route)},
                           {"tactic", winner->tactic.name},
                           {"failures", failures}});
  }

 private:
  std::vector<Entrant> compile(const check::Trial& trial, const std::string& label) const {
    const std::vector<ag_tactic> tactics = shortlist(device_.tactics(trial.gemm()), candidates_);
    std::vector<Entrant> entrants(tactics.size());
    std::mutex progress_mutex;
    size_t done = 0;
    check::in_parallel(entrants.size(), [&](size_t i) {
      entrants[i].tactic = tactics[i];
      try {
        entrants[i].plan.emplace(device_, trial.gemm(tactics[i].name));
      } catch (const ag::Error& error) {
        entrants[i].failure = error.what();
      }
      const std::scoped_lock lock(progress_mutex);
      report_.progress(fmt::format("{}: {} of {} compiled", label, ++done, entrants.size()));
    });
    return entrants;
  }

  const ag::Device& device_;
  const Report& report_;
  size_t candidates_;
  Stopwatch stopwatch_;
};

}  // namespace

void tune(const ag::Device& device, const Report& report, const std::vector<Row>& rows,
          size_t candidates) {
  std::vector<Row> products = rows;
  std::erase_if(products, [](const Row& row) { return row.scheme == kRequant; });
  if (products.empty()) throw std::runtime_error("q4_requant is not a product, and has no tactics");
  const ag_device_info info = device.info();
  report.line("{}, {}\n", info.name, info.driver);
  Tuner tuner(device, report, candidates);
  tabulate(report, products, fmt::format(kColumns, "us", "before", "tried", "tactic"),
           std::bind_front(&Tuner::tune, &tuner));
}

}  // namespace cli
