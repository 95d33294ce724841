#include "plan/planner.h"

#include <algorithm>

#include "core/error.h"
#include "plan/candidates.h"
#include "plan/classify.h"
#include "plan/cost.h"
#include "plan/legality.h"
#include "plan/split.h"

namespace anygemm {
namespace {

/// Rounds a size up to one of four classes in each octave. Choices depend on classes alone, so a
/// size that creeps up, such as a token count, rarely asks for a new kernel.
u64 size_class(u64 size) {
  if (size <= 16) return std::bit_ceil(size);
  return round_up(size, std::max<u64>(std::bit_floor(size) / 4, 16));
}

Problem with_size_classes(Problem problem, u64 m) {
  problem.m = size_class(m);
  if (!problem.weights) {
    problem.n = size_class(problem.n);
    problem.k = size_class(problem.k);
  }
  return problem;
}

std::string missing_unit(const Problem& problem, const DeviceCaps& caps) {
  if (caps.matrix_units.empty()) return "the device has no usable matrix units";
  const bool has_f32 = problem.a.type == DType::F32 || problem.b_type() == DType::F32;
  return concat("the device has no matrix unit for ", name_of(problem.a.type), " times ",
                name_of(problem.b_type()),
                has_f32 && !problem.allow_f16_operands
                    ? ", and rounding f32 operands to f16 was not allowed"
                    : "");
}

/// Adds a route's legal tactics to the ranking, or else the reason that it has none.
void rank_route(const Problem& problem, u64 m, const DeviceCaps& caps, Route route,
                const std::optional<Tactic>& forced, Ranking& ranking) {
  const size_t ranked_before = ranking.tactics.size();
  const Problem sized = with_size_classes(problem, m);
  std::string refusal = missing_unit(problem, caps);
  if (const std::optional<MatrixUnit> unit = choose_unit(problem, caps, route)) {
    for (Tactic tactic : forced ? std::vector{*forced} : candidates(route, *unit, caps)) {
      const GemmKernel kernel = gemm_kernel(problem, caps, *unit, tactic);
      if (std::string objection = objection_to(kernel, caps); !objection.empty()) {
        refusal = std::move(objection);
        continue;
      }
      for (const u32 splits :
           forced ? std::vector{tactic.splits} : useful_splits(sized, caps, tactic)) {
        tactic.splits = splits;
        ranking.tactics.push_back({tactic, predict(sized, caps, kernel, splits)});
      }
    }
  }
  if (ranking.tactics.size() == ranked_before) {
    ranking.refusals.push_back(concat(forced ? name_of(*forced) : name_of(route), ": ", refusal));
  }
}

Ranking rank_for_rows(const Problem& problem, u64 m, const DeviceCaps& caps,
                      const Request& request) {
  const std::optional<Route> only = request.tactic ? request.tactic->route : request.route;
  Ranking ranking;
  for (const Route route : {Route::Matrix, Route::Tiled, Route::Skinny}) {
    if (only.value_or(route) == route) rank_route(problem, m, caps, route, request.tactic, ranking);
  }
  if (ranking.tactics.empty()) fail(Status::Unsupported, "cannot run on ", ranking.refusals.back());
  std::ranges::stable_sort(ranking.tactics, {}, &Estimate::microseconds);
  return ranking;
}

u32 intern(std::vector<KernelSpec>& kernels, const KernelSpec& kernel) {
  const auto known = std::ranges::find(kernels, kernel);
  if (known != kernels.end()) return known - kernels.begin();
  kernels.push_back(kernel);
  return kernels.size() - 1;
}

void add_variant(Plan& plan, const DeviceCaps& caps, u64 max_m, const Estimate& estimate) {
  const Tactic& tactic = estimate.tactic;
  Problem problem = plan.problem;
  Variant& variant = plan.variants.emplace_back(Variant{.max_m = max_m, .estimate = estimate});
  if (problem.empty()) return;
  // Even a variant's largest call has fewer rows than the plan's, and may then be unaligned.
  problem.m = max_m;
  problem.min_m = plan.problem.min_m < plan.problem.m ? 0 : max_m;
  if (problem.k > 0) {
    const MatrixUnit unit = choose_unit(problem, caps, tactic.route).value();
    variant.gemm = intern(plan.kernels, gemm_kernel(problem, caps, unit, tactic));
  }
  if (problem.k == 0 || tactic.splits > 1) {
    variant.reduce = intern(plan.kernels, ReduceKernel{classify_epilogue(problem, caps),
                                                       problem.k > 0, problem.batch.rank > 0});
  }
  if (variant.gemm && variant.reduce) {
    variant.workspace_bytes = split_of(problem, tactic).bytes();
  }
}

}  // namespace

u64 Plan::workspace_bytes() const {
  return std::ranges::max(variants, {}, &Variant::workspace_bytes).workspace_bytes;
}

const Variant& Plan::variant_for(u64 m) const {
  return *std::ranges::lower_bound(variants, m, {}, &Variant::max_m);
}

Ranking rank(const Problem& problem, const DeviceCaps& caps, const Request& request) {
  const Problem simple = canonical(problem).problem;
  return rank_for_rows(simple, simple.m, caps, request);
}

Plan make_plan(const Problem& problem, const DeviceCaps& caps, const Request& request) {
  Plan plan{canonical(problem)};
  for (u64 m = plan.problem.min_m; m <= plan.problem.m; ++m) {
    m = std::min(size_class(m), plan.problem.m);
    add_variant(plan, caps, m, rank_for_rows(plan.problem, m, caps, request).tactics[0]);
  }
  return plan;
}

}  // namespace anygemm
