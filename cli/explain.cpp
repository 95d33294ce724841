#include <fmt/format.h>

#include "commands.h"

namespace cli {
namespace {

/// They are never packed, so one empty row can stand for every row of all their tensors.
ag::Weights unpacked_weights(const ag::Device& device, ag_weights_desc desc) {
  uint64_t row_bytes = 0;
  for (ag_matrix* tensor : {&desc.values, &desc.scales, &desc.zero_points}) {
    row_bytes = std::max(row_bytes, tensor->row_stride * ag_type_size(tensor->type));
    tensor->row_stride = tensor->batch_stride[0] = 0;
  }
  const ag::Buffer row(device, row_bytes);
  return ag::Weights::with_job(device, desc, {row.slice(), row.slice(), row.slice()}).first;
}

}  // namespace

void explain(const ag::Device& device, const Row& row, const std::string& tactic,
             bool with_source) {
  if (row.scheme == kRequant) {
    throw std::runtime_error("q4_requant is not a product, and has no plan");
  }
  check::Case spec = case_of(row.scheme, row.m, row.n, row.k);
  std::optional<ag::Weights> weights;
  if (spec.weights) {
    weights = unpacked_weights(device, *spec.weights);
    spec.gemm.weights = weights->get();
  }
  spec.gemm.tactic = tactic.empty() ? nullptr : tactic.c_str();
  const ag::Plan plan(device, spec.gemm);
  fmt::print("problem    {}, M={} N={} K={}\n{}", row.scheme, row.m, row.n, row.k,
             plan.explain(with_source));
}

}  // namespace cli
