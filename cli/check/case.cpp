#include "check/case.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace check {

bool Case::has_exact_sums() const {
  const ag_scheme scheme = weights ? weights->scheme : ag_scheme{AG_PLAIN};
  return is_integer() && (scheme == AG_PLAIN || scheme == AG_Q8CSW || scheme == AG_QCS4W);
}

std::string Case::describe() const {
  const auto layout = [&](const char* name, const ag_matrix& matrix) {
    if (matrix.type == AG_NONE) return std::string();
    return fmt::format(" {}={}+{}/{}/{},{}", name, ag_type_name(matrix.type), matrix.offset,
                       std::span(matrix.batch_stride, gemm.batch_rank), matrix.row_stride,
                       matrix.column_stride);
  };
  std::string quantization = gemm.backward != 0 ? " backward" : "";
  if (weights && weights->scheme != AG_PLAIN) {
    quantization +=
        fmt::format(" {} group={}{}{}", ag_scheme_name(weights->scheme), weights->group_size,
                    layout("scales", weights->scales), layout("zeros", weights->zero_points));
  }
  if (is_gated()) quantization += " gated";
  if (weights && weights->storage != AG_BUFFER) quantization += " in-image";
  if (is_grouped()) quantization += fmt::format(" experts={}", experts());
  quantization += layout("residual", gemm.residual) + (in_arena ? " in-arena" : "");
  if (is_integer()) {
    quantization += fmt::format(" quantize={} zeros={},{}", gemm.quantize, gemm.a_affine.zero_point,
                                gemm.b_affine.zero_point);
  }
  return fmt::format("{}{}x{}x{}{}{}{}{} alpha={} beta={} activation={} flags={}{}{} seed={}",
                     batch(), gemm.m, gemm.n, gemm.k, layout("a", gemm.a),
                     weights ? layout("packed", weights->values) : layout("b", gemm.b),
                     layout("c", gemm.c), layout("out", gemm.out), gemm.alpha, gemm.beta,
                     gemm.activation, gemm.flags, in_place ? " in-place" : "", quantization, seed);
}

Case linear_case(ag_type type, uint64_t m, uint64_t n, uint64_t k) {
  return {.gemm = ag_gemm_dense(type, m, n, k),
          .weights = ag_weights_desc{.n = n, .k = k, .count = 1, .values = {type, 0, k, 1}}};
}

Case linear_case(ag_type type, uint64_t m, uint64_t n, uint64_t k, ag_scheme scheme,
                 uint64_t group_size) {
  Case result = linear_case(type, m, n, k);
  result.weights->scheme = scheme;
  result.weights->group_size = group_size;
  if (has_scales(scheme)) result.weights->scales.type = type;
  ag::describe(*result.weights);
  return result;
}

Case backward_of(Case forward) {
  ag_gemm& gemm = forward.gemm;
  gemm = ag_gemm_dense(gemm.a.type, gemm.m, gemm.k, gemm.n);
  gemm.backward = 1;
  return forward;
}

Case grouped(Case linear, uint64_t experts, uint64_t top) {
  ag_gemm& gemm = linear.gemm;
  linear.weights->count *= experts;
  gemm.batch_rank = 1;
  gemm.batch[0] = top;
  gemm.expert_ids = {AG_I32, 0, top, 1, {1}};
  gemm.out = {gemm.out.type, 0, top * gemm.n, 1, {gemm.n}};
  // A row's experts differ, as a router's choices do.
  linear.expert_ids = [experts, top](const Index& i) {
    Random random(i.row);
    const uint64_t first = random.next() % experts;
    return static_cast<double>(
        (first + i.batch * random.between(1, std::max<uint64_t>(experts / top, 1))) % experts);
  };
  return linear;
}

bool has_scales(ag_scheme scheme) { return scheme >= AG_Q4GSW && scheme <= AG_NBITS8; }

}  // namespace check
