#include "plan/planner.h"

#include <algorithm>
#include <cmath>
#include <numbers>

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

/// The problem that the calls of up to `m` rows pose.
Problem with_rows(Problem problem, u64 m) {
  problem.min_m = problem.min_m < problem.m ? 0 : m;
  problem.m = m;
  return problem;
}

Problem with_size_classes(Problem problem) {
  problem.m = size_class(problem.m);
  if (!problem.weights) {
    problem.n = size_class(problem.n);
    problem.k = size_class(problem.k);
  }
  return problem;
}

/// The batch of dense products that a grouped one resembles, if its ids are spread at random.
Problem as_batch(Problem problem, const Staging& staging, u32 tile_rows) {
  const double mean = 1.0 * problem.m * problem.batch.count() / problem.experts->count;
  double matrices = mean;  // For each expert.
  problem.m = 1;
  if (staging.sorts()) {
    // An expert's rows are near enough normal, with their mean as their variance.
    const double spread = std::sqrt(mean);
    const double surely = std::floor(std::max(mean - 4 * spread, 0.0) / tile_rows);
    double tiles = surely;
    const auto most = static_cast<u64>(std::ceil((mean + 4 * spread) / tile_rows));
    for (auto tile = static_cast<u64>(surely); tile < most; ++tile) {
      const auto rows = static_cast<double>(tile * tile_rows);
      tiles += rows == 0 ? 1 - std::exp(-mean)
                         : std::erfc((rows - mean) / spread / std::numbers::sqrt2) / 2;
    }
    const double stacked = std::max(std::round(tiles), 1.0);
    problem.m = static_cast<u64>(std::min(stacked * tile_rows, std::ceil(mean + 4 * spread)));
    matrices = tiles / static_cast<double>(ceil_div(problem.m, tile_rows));
  }
  problem.batch = {1, {static_cast<u64>(std::ceil(matrices * problem.weights->count))}};
  return problem;
}

std::string key_of(const Problem& problem, std::optional<Route> forced) {
  const auto operand = [](const SizedView& view) {
    const StridedSpec spec = classify_operand(view);
    return concat(name_of(spec.type), spec.along_k ? " along k" : " across k",
                  spec.aligned ? "" : " unaligned");
  };
  const Problem sized = with_size_classes(problem);
  return concat(
      size_class(sized.batch.count()), "x", sized.m, "x", sized.n, "x", sized.k, "; ",
      operand(problem.sized_a()), "; ",
      problem.weights ? describe(*problem.weights) : operand(problem.sized_b().transposed()), "; ",
      name_of(problem.out.type), problem.backward ? "; backward" : "",
      problem.experts ? "; grouped" : "", problem.quantize != Quantize::None ? "; quantised" : "",
      problem.allow_f16_operands ? "; f16 operands" : "",
      problem.allow_f16_sums ? "; f16 sums" : "", forced ? concat("; ", name_of(*forced)) : "");
}

std::string missing_unit(const Problem& problem, const DeviceCaps& caps) {
  if (caps.matrix_units.empty()) return "the device has no usable matrix units";
  // In the backward pass, quantised weights count as f32.
  const bool has_f32 = problem.a.type == DType::F32 || problem.b_type() == DType::F32 ||
                       (problem.backward && !is_float(problem.b_type()));
  return concat("the device has no matrix unit for ", name_of(problem.a.type), " times ",
                name_of(problem.b_type()),
                has_f32 && !problem.allow_f16_operands
                    ? ", and rounding f32 operands to f16 was not allowed"
                    : "");
}

/// Adds a route's legal tactics to the ranking, or else the reason that it has none.
void rank_route(const Problem& problem, const DeviceCaps& caps, Route route,
                const std::optional<Tactic>& forced, Ranking& ranking) {
  if (const auto fault = caps.faults.find(route); fault != caps.faults.end()) {
    ranking.refusals.push_back(concat(name_of(route), ": ", fault->second));
    return;
  }
  const size_t ranked_before = ranking.tactics.size();
  const Problem sized = with_size_classes(problem);
  std::string refusal = missing_unit(problem, caps);
  if (const std::optional<MatrixUnit> unit = choose_unit(problem, caps, route)) {
    for (Tactic tactic : forced ? std::vector{*forced} : candidates(problem, route, *unit, caps)) {
      const Staging staging = stage(problem, *unit, tactic);
      const GemmKernel kernel = gemm_kernel(staging, caps, *unit, tactic);
      std::string objection = objection_to(staging, tactic, caps);
      if (objection.empty()) objection = objection_to(kernel, caps);
      if (!objection.empty()) {
        refusal = std::move(objection);
        continue;
      }
      const Problem typical = problem.experts && !problem.empty()
                                  ? as_batch(sized, staging, tactic.group_tile().m)
                                  : sized;
      const CostModel model(typical, staging, kernel, caps);
      for (const u32 splits : forced || !staging.can_split() ? std::vector{tactic.splits}
                                                             : useful_splits(sized, caps, tactic)) {
        tactic.splits = splits;
        if (!forced && splits > 1 && !sums_fit(staging, tactic, caps)) break;
        ranking.tactics.push_back({tactic, model.microseconds(splits)});
      }
    }
  }
  if (ranking.tactics.size() == ranked_before) {
    ranking.refusals.push_back(concat(forced ? name_of(*forced) : name_of(route), ": ", refusal));
  }
}

Ranking rank_canonical(const Problem& problem, const DeviceCaps& caps, const Request& request) {
  const std::optional<Route> only = request.tactic ? request.tactic->route : request.route;
  Ranking ranking;
  for (const Route route : kRoutes) {
    if (only.value_or(route) == route) rank_route(problem, caps, route, request.tactic, ranking);
  }
  if (ranking.tactics.empty()) fail(Status::Unsupported, "cannot run on ", ranking.refusals.back());
  std::ranges::stable_sort(ranking.tactics, {}, &Estimate::microseconds);
  if (caps.matrices_last) {
    std::ranges::stable_partition(ranking.tactics, [](const Estimate& estimate) {
      return estimate.tactic.route != Route::Matrix;
    });
  }
  if (request.tuning && !request.tuning->empty()) {
    // A tuned tactic only moves up the list, so a stale one can never be illegal.
    if (const auto tuned = request.tuning->find(key_of(problem, request.route));
        tuned != request.tuning->end()) {
      std::ranges::stable_partition(ranking.tactics, [&](const Estimate& estimate) {
        return estimate.tactic == tuned->second;
      });
    }
  }
  return ranking;
}

u32 intern(std::vector<KernelSpec>& kernels, const KernelSpec& kernel) {
  const auto known = std::ranges::find(kernels, kernel);
  if (known != kernels.end()) return known - kernels.begin();
  kernels.push_back(kernel);
  return kernels.size() - 1;
}

Variant make_variant(const Problem& problem, const DeviceCaps& caps, const Estimate& estimate,
                     std::vector<KernelSpec>& kernels) {
  const Tactic& tactic = estimate.tactic;
  Variant variant{problem.m, estimate, choose_unit(problem, caps, tactic.route).value()};
  if (problem.empty()) return variant;
  if (problem.k == 0) {
    variant.reduce = intern(kernels, reduce_kernel(Staging(problem), caps, DType::I32));
    return variant;
  }

  const Staging staging = stage(problem, variant.unit, tactic);
  variant.workspace_bytes = staging.bytes;
  if (staging.sorts()) variant.sort = intern(kernels, sort_kernel(staging, tactic, caps));
  if (staging.a_copies) variant.copy_a = intern(kernels, rows_kernel(staging, caps));
  if (staging.b_copies) {
    const SourceSpec source{.values = classify_operand(problem.sized_b().transposed())};
    variant.copy_b = intern(kernels, pack_kernel(source, caps));
  }
  const GemmKernel gemm = gemm_kernel(staging, caps, variant.unit, tactic);
  variant.gemm = intern(kernels, gemm);
  if (tactic.splits > 1) {
    variant.reduce = intern(kernels, reduce_kernel(staging, caps, gemm.sum_type()));
    variant.workspace_bytes += split_of(staging, tactic).bytes();
  }
  return variant;
}

}  // namespace

u64 Plan::workspace_bytes() const {
  return std::ranges::max(variants, {}, &Variant::workspace_bytes).workspace_bytes;
}

const Variant& Plan::variant_for(u64 m) const {
  return *std::ranges::lower_bound(variants, m, {}, &Variant::max_m);
}

std::string tuning_key(const Problem& problem, std::optional<Route> forced) {
  return key_of(canonical(problem).problem, forced);
}

Ranking rank(const Problem& problem, const DeviceCaps& caps, const Request& request) {
  return rank_canonical(canonical(problem).problem, caps, request);
}

Plan make_plan(const Problem& problem, const DeviceCaps& caps, const Request& request) {
  Plan plan{canonical(problem)};
  for (u64 m = plan.problem.min_m; m <= plan.problem.m; ++m) {
    m = std::min(size_class(m), plan.problem.m);
    const Problem part = with_rows(plan.problem, m);
    plan.variants.push_back(
        make_variant(part, caps, rank_canonical(part, caps, request).tactics[0], plan.kernels));
  }
  return plan;
}

}  // namespace anygemm
