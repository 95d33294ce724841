#include <fmt/format.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "check/quantizing.h"
#include "commands.h"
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

void print(const Result& result) {
  const Row& row = result.row;
  const double us = result.timing.microseconds;
  fmt::println("{:>11.1f} {:>8.4g} {:>7} {:>9.1e}  {}{}", us,
               2e-6 * result.products * static_cast<double>(row.m * row.n * row.k) / us,
               row.peer_us ? fmt::format("{:.2f}x", *row.peer_us / us) : "-",
               result.verdict.relative_error, result.verdict.tactic.name,
               result.timing.steady ? "" : "  (the GPU's clock was unsteady)");
}

void print_speedups(const std::vector<Result>& results) {
  std::map<std::string, std::vector<double>> logs;
  for (const Result& result : results) {
    if (!result.row.peer_us) continue;
    for (const std::string& group : {result.row.group, std::string("(all)")}) {
      logs[group].push_back(std::log(*result.row.peer_us / result.timing.microseconds));
    }
  }
  if (!logs.empty()) fmt::println("\nGeometric-mean speed-up over the file's peer times:");
  for (const auto& [group, values] : logs) {
    const double mean =
        std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    fmt::println("  {:<9}{:.2f}x", group, std::exp(mean));
  }
}

void write_json(const std::vector<Result>& results, const std::filesystem::path& path) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const auto& [row, verdict, timing, products] : results) {
    list.push_back({{"group", row.group},
                    {"scheme", row.scheme},
                    {"M", row.m},
                    {"N", row.n},
                    {"K", row.k},
                    {"us", timing.microseconds},
                    {"route", ag_route_name(verdict.tactic.route)},
                    {"rel_error", verdict.relative_error},
                    {"tactic", verdict.tactic.name},
                    {"steady", timing.steady}});
  }
  const std::string text = list.dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
  std::ofstream file(path);
  if (!(file << text << '\n' << std::flush)) {
    throw std::runtime_error(fmt::format("cannot write {}", path.string()));
  }
}

}  // namespace

int bench(const ag::Device& device, const std::vector<Row>& rows, const std::string& tactic,
          const std::filesystem::path& json_path) {
  const ag_device_info info = device.info();
  fmt::println("{}, {}\n", info.name, info.driver);
  fmt::println("{:<9}{:<12}{:>6}{:>7}{:>7}{:>11} {:>8} {:>7} {:>9}  tactic", "group", "scheme", "M",
               "N", "K", "us", "TFLOP/s", "vs peer", "rel error");
  Stopwatch stopwatch(device);
  std::vector<Result> results;
  for (const Row& row : rows) {
    fmt::print("{:<8} {:<12}{:>6} {:>6} {:>6}", row.group, row.scheme, row.m, row.n, row.k);
    std::fflush(stdout);
    try {
      print(results.emplace_back(measure(device, stopwatch, row, tactic)));
    } catch (const std::runtime_error& error) {
      fmt::println("  {}", error.what());
    }
  }
  print_speedups(results);
  if (!json_path.empty()) write_json(results, json_path);
  return results.size() == rows.size() ? 0 : 1;
}

}  // namespace cli
