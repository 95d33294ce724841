#include "api/explain.h"

#include <algorithm>
#include <cmath>

#include "kernels/generate.h"

namespace anygemm {
namespace {

std::string tenths(double value) {
  const auto count = std::llround(value * 10);
  return concat(count / 10, ".", count % 10);
}

std::string describe_choices(const Plan& plan) {
  std::string text;
  for (const Variant& variant : plan.variants) {
    const std::string rows =
        plan.variants.size() > 1 ? concat(", for m up to ", variant.max_m) : "";
    text += concat("chosen     ", name_of(variant.estimate.tactic), rows, "\n");
  }
  if (plan.swapped) text += "           on the transposed product\n";
  return text;
}

std::string describe_routes(const Product::Part& plan) {
  const Ranking ranking = rank(plan.problem, *plan.caps, {});
  std::string text = "\nEach route's best, as the cost model predicts:\n";
  std::vector<Route> seen;
  for (const Estimate& estimate : ranking.tactics) {
    if (std::ranges::count(seen, estimate.tactic.route) > 0) continue;
    seen.push_back(estimate.tactic.route);
    text += concat("  ", name_of(estimate.tactic), "  ", tenths(estimate.microseconds), " us\n");
  }
  for (const std::string& refusal : ranking.refusals) text += concat("  ", refusal, "\n");
  if (plan.caps->matrices_last && !plan.caps->matrix_units.empty()) {
    text += "On such a device, only tuning or a request chooses matrix.\n";
  }
  if (!plan.caps->calibrated) {
    text += "The device is not calibrated, so its routes are unchecked.\n";
  }
  return text;
}

}  // namespace

std::string explain(const ag_plan& whole, bool with_source) {
  const Product::Part& plan = whole.product.first();
  std::string text = concat("device     ", plan.caps->name, "\n", describe_choices(plan.plan));
  if (whole.product.piece_count() > 1) {
    text += concat("pieces     ", whole.product.piece_count(), ", the first of M=", plan.problem.m,
                   " N=", plan.problem.n, " K=", plan.problem.k, "\n");
  }
  text += concat("workspace  ", whole.product.workspace_bytes(), " bytes\n", describe_routes(plan));
  for (size_t i = 0; i < plan.pipelines.size(); ++i) {
    const std::string statistics = plan.pipelines[i]->statistics();
    if (with_source || !statistics.empty()) {
      text += concat("\n// Kernel ", i + 1, ". ", statistics, "\n");
    }
    if (with_source) text += whole.device->backend().source(generate_kernel(plan.plan.kernels[i]));
  }
  return text;
}

}  // namespace anygemm
