#include <fmt/format.h>

#include "check/trial.h"
#include "commands.h"

namespace cli {

int explain(const ag::Device& device, const Row& row, const std::string& tactic, bool with_source) {
  if (row.scheme == kRequant) {
    throw std::runtime_error("q4_requant is not a product, and has no plan");
  }
  const check::Trial trial(device, case_of(row, device));
  const ag::Plan plan(device, trial.gemm(tactic.empty() ? nullptr : tactic.c_str()));
  fmt::print("problem    {}, M={} N={} K={}\n{}", row.scheme, row.m, row.n, row.k,
             plan.explain(with_source));
  return 0;
}

}  // namespace cli
