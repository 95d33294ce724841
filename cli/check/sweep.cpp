#include "check/sweep.h"

#include <fmt/format.h>

#include "check/parallel.h"
#include "check/random_case.h"

namespace check {

std::vector<std::string> sweep(const ag::Device& device, ag_route route, uint64_t first_seed,
                               uint64_t count) {
  const ag_device_info info = device.info();
  std::vector<std::string> failures(count);
  in_parallel(count, [&](size_t index) {
    const Case spec = random_case(first_seed + index, route, info);
    try {
      Trial trial(device, spec);
      const std::vector<ag_tactic> tactics = device.tactics(trial.gemm());
      const ag_tactic tactic = index % 2 == 0 ? tactics[0] : Random(spec.seed).pick(tactics);
      failures[index] = trial.run(ag::Plan(device, trial.gemm(tactic.name))).failure;
    } catch (const ag::Error& error) {
      failures[index] = fmt::format("{}, on {}", error.what(), spec.describe());
    }
  });
  std::erase(failures, "");
  return failures;
}

}  // namespace check
