#include "core/problem.h"

#include "core/error.h"

namespace anygemm {
namespace {

void validate_size(const char* name, u64 size) {
  require(size <= kMaxElements, name, " is ", size, "; the limit is ", kMaxElements);
}

void validate_span(const char* name, const SizedView& sized) {
  if (sized.span() > kMaxElements || sized.view.offset > kSaturated / 16) {
    fail(Status::InvalidArgument, name, " (", sized.describe(), ") spans more than ", kMaxElements,
         " elements");
  }
}

void validate_float(const char* name, DType type) {
  require(is_float(type), name, " has type ", name_of(type), "; expected f32, f16 or bf16");
}

void validate_weights(const Problem& problem, const WeightFormat& weights) {
  require(problem.n == weights.n && problem.k == weights.k, "the weights have n=", weights.n,
          " and k=", weights.k, ", but the product has n=", problem.n, " and k=", problem.k);
  const u64 used = SizedView{problem.b, 1, 1, problem.batch}.span();
  require(used <= weights.count, "b.batch_stride reaches ", used,
          " matrices, but the weights hold ", weights.count);
}

}  // namespace

void validate_operand(const char* name, const SizedView& operand) {
  validate_span(name, operand);
  if (operand.span() > 0 && !operand.row_major() && !operand.transposed().row_major()) {
    fail(Status::InvalidArgument, name, " (", operand.describe(),
         ") needs a row stride or a column stride of 1");
  }
}

void validate(const Problem& problem) {
  validate_size("m", problem.m);
  validate_size("n", problem.n);
  validate_size("k", problem.k);
  validate_size("the batch size", problem.batch.count());
  require(problem.min_m <= problem.m, "min_m is ", problem.min_m, ", more than m, ", problem.m);

  validate_float("a", problem.a.type);
  validate_operand("a", problem.sized_a());
  if (problem.weights) {
    validate_weights(problem, *problem.weights);
  } else {
    validate_float("b", problem.b.type);
    validate_operand("b", problem.sized_b());
  }
  if (problem.c) {
    validate_float("c", problem.c->type);
    validate_span("c", problem.sized(*problem.c));
  }
  const SizedView out = problem.sized(problem.out);
  validate_float("out", problem.out.type);
  validate_span("out", out);
  if (out.overlaps_itself()) {
    fail(Status::InvalidArgument, "out (", out.describe(), ") has elements that share an address");
  }
}

}  // namespace anygemm
