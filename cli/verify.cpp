#include <fmt/format.h>

#include "check/random_case.h"
#include "check/sweep.h"
#include "commands.h"

namespace cli {

int verify(const ag::Device& device, uint64_t cases, uint64_t seed) {
  const ag_device_info info = device.info();
  fmt::println("{}, {}", info.name, info.driver);
  uint64_t run = 0;
  uint64_t failed = 0;
  for (const ag_route route : {AG_ROUTE_MATRIX, AG_ROUTE_TILED, AG_ROUTE_SKINNY}) {
    fmt::print("{:<8}", ag_route_name(route));
    std::fflush(stdout);
    if (!check::is_usable(route, info)) {
      fmt::println("not on this device");
      continue;
    }
    const std::vector<std::string> failures = check::sweep(device, route, seed + run, cases);
    fmt::println("{} of {} right", cases - failures.size(), cases);
    for (const std::string& failure : failures) fmt::println("  WRONG: {}", failure);
    run += cases;
    failed += failures.size();
  }
  fmt::println("{} passed, {} failed", run - failed, failed);
  return failed == 0 ? 0 : 1;
}

}  // namespace cli
