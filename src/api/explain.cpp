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

std::string describe_routes(const Product::Part& part) {
  const Ranking ranking = rank(part.problem, *part.caps, {});
  std::string text = "\nEach route's best, as the cost model predicts:\n";
  std::vector<Route> seen;
  for (const Estimate& estimate : ranking.tactics) {
    if (std::ranges::count(seen, estimate.tactic.route) > 0) continue;
    seen.push_back(estimate.tactic.route);
    text += concat("  ", name_of(estimate.tactic), "  ", tenths(estimate.microseconds), " us\n");
  }
  for (const std::string& refusal : ranking.refusals) text += concat("  ", refusal, "\n");
  if (part.caps->matrices_last && !part.caps->matrix_units.empty()) {
    text += "On such a device, only tuning or a request chooses matrix.\n";
  }
  if (!part.caps->calibrated) {
    text += "The device is not calibrated, so its routes are unchecked.\n";
  }
  return text;
}

}  // namespace

std::string explain(const ag_plan& plan, bool with_source) {
  const Product::Part& part = plan.product.first();
  std::string text = concat("device     ", part.caps->name, "\n", describe_choices(part.plan));
  if (plan.product.piece_count() > 1) {
    text += concat("pieces     ", plan.product.piece_count(), ", the first of M=", part.problem.m,
                   " N=", part.problem.n, " K=", part.problem.k, "\n");
  }
  text += concat("workspace  ", plan.product.workspace_bytes(), " bytes\n", describe_routes(part));
  for (size_t i = 0; i < part.pipelines.size(); ++i) {
    const std::string statistics = part.pipelines[i]->statistics();
    if (with_source || !statistics.empty()) {
      text += concat("\n// Kernel ", i + 1, ". ", statistics, "\n");
    }
    if (with_source) text += plan.device->backend().source(generate_kernel(part.plan.kernels[i]));
  }
  return text;
}

}  // namespace anygemm
