// Chooses how to run a problem. Nothing here calls a GPU.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/spec.h"
#include "plan/canonical.h"

namespace anygemm {

/// Tactics that were measured to be fastest, by tuning_key().
using Tuning = std::map<std::string, Tactic>;

/// What the caller insists on. If a route or tactic cannot be had, that is an error.
struct Request {
  std::optional<Route> route;
  std::optional<Tactic> tactic;
  std::shared_ptr<const Tuning> tuning;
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
  std::optional<u32> sort;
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

// These take a validated problem.

/// The same for problems of one size class and kind, on which tactics compare alike.
std::string tuning_key(const Problem& problem, std::optional<Route> forced);
Ranking rank(const Problem& problem, const DeviceCaps& caps, const Request& request);
Plan make_plan(const Problem& problem, const DeviceCaps& caps, const Request& request);

}  // namespace anygemm
