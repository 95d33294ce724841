#include <nlohmann/json.hpp>
#include <thread>

#include "check/sweep.h"
#include "commands.h"

namespace cli {
namespace {

/// Runs `count` cases from a seed on, and gives their failures.
using Sweep = std::function<std::vector<std::string>(uint64_t first_seed, uint64_t count)>;

std::string label_of(const char* route, const char* kind) {
  return fmt::format("{:<8}{:<13}", route, kind);
}

class Tally {
 public:
  Tally(const Report& report, uint64_t cases) : report_(report), cases_(cases) {}

  uint64_t run() const { return cases_ * checks_.size(); }

  void add(const char* route, const char* kind, uint64_t seed, const Sweep& sweep) {
    // Enough at a time to keep the cores busy, and few enough that the progress moves.
    const uint64_t stride = 16 * std::max(std::thread::hardware_concurrency(), 1U);
    const std::string label = label_of(route, kind);
    std::vector<std::string> failures;
    for (uint64_t done = 0; done < cases_; done += stride) {
      report_.progress(fmt::format("{}{} of {} run", label, done, cases_));
      std::ranges::move(sweep(seed + done, std::min(stride, cases_ - done)),
                        std::back_inserter(failures));
    }
    report_.line("{}{} of {} right", label, cases_ - failures.size(), cases_);
    for (const std::string& failure : failures) report_.line("  WRONG: {}", failure);
    failed_ += failures.size();
    checks_.push_back(
        {{"route", route}, {"kind", kind}, {"cases", cases_}, {"failures", failures}});
  }

  void finish(const ag_device_info& device) const {
    report_.line("\n{} passed, {} failed", run() - failed_, failed_);
    report_.finish({{"device", device.name},
                    {"driver", device.driver},
                    {"passed", run() - failed_},
                    {"failed", failed_},
                    {"checks", checks_}});
    if (failed_ > 0) throw std::runtime_error(fmt::format("{} of {} cases failed", failed_, run()));
  }

 private:
  const Report& report_;
  uint64_t cases_;
  uint64_t failed_ = 0;
  Json checks_ = Json::array();
};

}  // namespace

void verify(const ag::Device& device, const Report& report, ag_route only, uint64_t cases,
            uint64_t seed) {
  using check::Family;
  constexpr std::pair<Family, const char*> kFamilies[] = {
      {Family::Float, "float"}, {Family::WeightOnly, "weight-only"}, {Family::Integer, "integer"}};
  const ag_device_info info = device.info();
  if (!check::is_usable(only, info)) {
    throw std::runtime_error(fmt::format("{} has no {} route", info.name, ag_route_name(only)));
  }
  // Eleven cases in a row meet every scheme.
  if (cases == 0) cases = info.kind == AG_SOFTWARE_DEVICE ? 11 : 66;
  report.line("{}, {}\n", info.name, info.driver);
  Tally tally(report, cases);
  for (const ag_route route : {AG_ROUTE_MATRIX, AG_ROUTE_TILED, AG_ROUTE_SKINNY}) {
    if (only != AG_ROUTE_AUTO && route != only) continue;
    for (const auto& [family, name] : kFamilies) {
      if (!check::is_usable(route, family, info)) {
        report.line("{}not on this device", label_of(ag_route_name(route), name));
        continue;
      }
      tally.add(ag_route_name(route), name, seed + tally.run(),
                std::bind_front(check::sweep, std::cref(device), family, route));
    }
  }
  tally.add("-", "quantising", seed, std::bind_front(check::sweep_quantizing, std::cref(device)));
  tally.finish(info);
}

}  // namespace cli
