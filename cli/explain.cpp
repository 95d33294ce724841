#include <fmt/format.h>

#include "commands.h"

namespace cli {

void explain(const ag::Device& device, const Row& row, const std::string& tactic,
             bool with_source) {
  if (row.scheme == kRequant) {
    throw std::runtime_error("q4_requant is not a product, and has no plan");
  }
  check::Case spec = case_of(row.scheme, row.m, row.n, row.k);
  std::optional<ag::Weights> weights;
  if (spec.weights) {
    // They are never packed, so one empty buffer can stand for all of their tensors.
    const ag_shape values = ag::describe(*spec.weights).values;
    const ag::Buffer source(
        device, values.rows * std::max<uint64_t>(values.columns * ag_type_size(spec.b_type()), 4) *
                    spec.weights->count);
    weights = ag::Weights::with_job(device, *spec.weights,
                                    {source.slice(), source.slice(), source.slice()})
                  .first;
    spec.gemm.weights = weights->get();
  }
  spec.gemm.tactic = tactic.empty() ? nullptr : tactic.c_str();
  const ag::Plan plan(device, spec.gemm);
  fmt::print("problem    {}, M={} N={} K={}\n{}", row.scheme, row.m, row.n, row.k,
             plan.explain(with_source));
}

}  // namespace cli
