#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "check/quantizing.h"
#include "commands.h"
#include "row_table.h"
#include "stopwatch.h"

namespace cli {
namespace {

constexpr uint64_t kCheckedOutputs = 512;

struct Result {
  Row row;
  check::Verdict verdict;
  Timing timing;
  double products = 1;  ///< Of the row's size, in one call.
};

void require_right(const std::string& failure) {
  if (!failure.empty()) throw std::runtime_error("WRONG: " + failure);
}

Result measure_requant(const ag::Device& device, Stopwatch& stopwatch, const Row& row) {
  check::QuantizingTrial trial(device, case_of(row, device).weights.value(), true, 1);
  require_right(trial.run());
  return {row, {}, stopwatch.time({&trial.job(), 1})};
}

Result measure(const ag::Device& device, Stopwatch& stopwatch, const Row& row,
               const std::string& tactic) {
  if (row.scheme == kRequant) return measure_requant(device, stopwatch, row);
  const check::Case spec = case_of(row, device);
  check::Trial trial(device, spec);
  const ag::Plan plan(device, trial.gemm(tactic.empty() ? nullptr : tactic.c_str()));
  const check::Verdict verdict = trial.run(plan, kCheckedOutputs);
  require_right(verdict.failure);
  return {row, verdict, stopwatch.time(Rotation(trial).bind(plan)),
          (spec.is_gated() ? 2.0 : 1.0) *
              static_cast<double>(spec.is_grouped() ? spec.gemm.batch[0] : 1)};
}

constexpr const char* kColumns = "{:>10}  {:>9}  {:>7}  {:>9}  {}";

void describe(const Result& result, Finding& finding) {
  const auto& [row, verdict, timing, products] = result;
  const double us = timing.microseconds;
  const double tflops = 2e-6 * products * static_cast<double>(row.m * row.n * row.k) / us;
  const auto of_product = [&](std::string cell) {
    return row.scheme == kRequant ? "-" : std::move(cell);
  };
  finding.cells = fmt::format(
      kColumns, fmt::format("{:.1f}", us), of_product(fmt::format("{:.4g}", tflops)),
      row.peer_us ? fmt::format("{:.2f}x", *row.peer_us / us) : "-",
      of_product(fmt::format("{:.1e}", verdict.relative_error)), of_product(verdict.tactic.name));
  if (!timing.steady) finding.cells += "  (the GPU's clock was unsteady)";
  finding.fields.update({{"us", us},
                         {"route", ag_route_name(verdict.tactic.route)},
                         {"rel_error", verdict.relative_error},
                         {"tactic", verdict.tactic.name},
                         {"steady", timing.steady}});
}

void report_speedups(const Report& report, const std::vector<Result>& results) {
  std::map<std::string, std::vector<double>> logs;
  size_t width = 0;
  for (const Result& result : results) {
    if (!result.row.peer_us) continue;
    for (const std::string& group : {result.row.group, std::string("(all)")}) {
      logs[group].push_back(std::log(*result.row.peer_us / result.timing.microseconds));
      width = std::max(width, group.size());
    }
  }
  if (!logs.empty()) report.line("\nGeometric-mean speed-up over the file's peer times:");
  for (const auto& [group, values] : logs) {
    const double mean =
        std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    report.line("  {:<{}}  {:>6.2f}x", group, width, std::exp(mean));
  }
}

}  // namespace

void bench(const ag::Device& device, const Report& report, const std::vector<Row>& rows,
           const std::string& tactic) {
  const ag_device_info info = device.info();
  report.line("{}, {}\n", info.name, info.driver);
  Stopwatch stopwatch(device);
  std::vector<Result> results;
  tabulate(
      report, rows, fmt::format(kColumns, "us", "TFLOP/s", "vs peer", "rel error", "tactic"),
      [&](const Row& row, const std::string& /*label*/, Finding& finding) {
        describe(results.emplace_back(measure(device, stopwatch, row, tactic)), finding);
      },
      [&] { report_speedups(report, results); });
}

}  // namespace cli
