#include "check/case.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace check {

std::string Case::describe() const {
  const auto layout = [&](const char* name, const ag_matrix& matrix) {
    if (matrix.type == AG_NONE) return std::string();
    return fmt::format(" {}={}+{}/{}/{},{}", name, ag_type_name(matrix.type), matrix.offset,
                       std::span(matrix.batch_stride, gemm.batch_rank), matrix.row_stride,
                       matrix.column_stride);
  };
  return fmt::format("{}{}x{}x{}{}{}{}{} alpha={} beta={} activation={} flags={}{} seed={}",
                     batch(), gemm.m, gemm.n, gemm.k, layout("a", gemm.a),
                     weights ? layout("packed", weights->values) : layout("b", gemm.b),
                     layout("c", gemm.c), layout("out", gemm.out), gemm.alpha, gemm.beta,
                     gemm.activation, gemm.flags, in_place ? " in-place" : "", seed);
}

Case linear_case(ag_type type, uint64_t m, uint64_t n, uint64_t k) {
  return {.gemm = ag_gemm_dense(type, m, n, k),
          .weights = ag_weights_desc{.n = n, .k = k, .count = 1, .values = {type, 0, k, 1}}};
}

}  // namespace check
