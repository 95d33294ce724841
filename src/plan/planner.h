// Chooses how to run a problem. Nothing here calls a GPU.
#pragma once

#include <string>
#include <vector>

#include "kernels/spec.h"
#include "plan/canonical.h"

namespace anygemm {

/// What the caller insists on. If it cannot be had, that is an error.
struct Request {
  std::optional<Route> route;
  std::optional<Tactic> tactic;
};

struct Estimate {
  Tactic tactic;
  double microseconds = 0;
};

struct Ranking {
  std::vector<Estimate> tactics;      ///< All legal, fastest first; never empty.
  std::vector<std::string> refusals;  ///< Why each route without a tactic has none.
};

/// How to run calls of up to `max_m` rows.
struct Variant {
  u64 max_m = 0;
  Estimate estimate;
  MatrixUnit unit;
  u64 workspace_bytes = 0;
  // Indices into Plan::kernels, in the order that they run.
  std::optional<u32> copy_a;
  std::optional<u32> copy_b;
  std::optional<u32> gemm;
  std::optional<u32> reduce;
};

struct Plan : Canonical {
  std::vector<Variant> variants;  ///< By rising max_m.
  std::vector<KernelSpec> kernels;

  u64 workspace_bytes() const;
  const Variant& variant_for(u64 m) const;
};

/// Both take a validated problem.
Ranking rank(const Problem& problem, const DeviceCaps& caps, const Request& request);
Plan make_plan(const Problem& problem, const DeviceCaps& caps, const Request& request);

}  // namespace anygemm
