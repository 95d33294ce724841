#include <fmt/format.h>

#include "check/random_case.h"
#include "check/sweep.h"
#include "commands.h"

namespace cli {

namespace {

class Tally {
 public:
  uint64_t run() const { return run_; }
  bool passed() const { return failed_ == 0; }

  void add(const std::string& label, uint64_t cases, const std::vector<std::string>& failures) {
    fmt::println("{:<24}{} of {} right", label, cases - failures.size(), cases);
    for (const std::string& failure : failures) fmt::println("  WRONG: {}", failure);
    std::fflush(stdout);
    run_ += cases;
    failed_ += failures.size();
  }

  void print() const { fmt::println("{} passed, {} failed", run_ - failed_, failed_); }

 private:
  uint64_t run_ = 0;
  uint64_t failed_ = 0;
};

}  // namespace

int verify(const ag::Device& device, uint64_t cases, uint64_t seed) {
  using check::Family;
  constexpr std::pair<Family, const char*> kFamilies[] = {
      {Family::Float, "float"}, {Family::WeightOnly, "weight-only"}, {Family::Integer, "integer"}};
  const ag_device_info info = device.info();
  // Eleven cases in a row meet every scheme.
  if (cases == 0) cases = info.kind == AG_SOFTWARE_DEVICE ? 11 : 66;
  fmt::println("{}, {}", info.name, info.driver);
  Tally tally;
  for (const ag_route route : {AG_ROUTE_MATRIX, AG_ROUTE_TILED, AG_ROUTE_SKINNY}) {
    if (!check::is_usable(route, info)) {
      fmt::println("{:<24}not on this device", ag_route_name(route));
      continue;
    }
    for (const auto& [family, name] : kFamilies) {
      tally.add(fmt::format("{:<8}{}", ag_route_name(route), name), cases,
                check::sweep(device, family, route, seed + tally.run(), cases));
    }
  }
  tally.add("quantising", cases, check::sweep_quantizing(device, seed, cases));
  tally.print();
  return tally.passed() ? 0 : 1;
}

}  // namespace cli
