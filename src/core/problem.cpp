#include "core/problem.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace anygemm {
namespace {

void validate_size(const char* name, u64 size) {
  require(size <= kMaxElements, name, " is ", size, "; the limit is ", kMaxElements);
}

void validate_span(const char* name, const SizedView& sized) {
  const u64 most = sized.view.image ? kMaxElements : kMaxSpan;
  if (saturating_add(sized.span(), sized.view.offset) > most) {
    fail(Status::InvalidArgument, name, " (", sized.describe(), ") spans more than ", most,
         " elements");
  }
}

void validate_gating(const Problem& problem) {
  require(!problem.backward, "gated weights have no backward pass");
  require(!problem.c, "gated weights take no c; a residual is added after the gate");
  require(problem.out.type != DType::I32 && !problem.out.image,
          "with gated weights, out can be neither i32 nor an image");
}

void validate_experts(const Problem& problem, const Experts& experts) {
  constexpr u32 kMostExperts = 1024;
  require(problem.weights && !problem.backward,
          "expert_ids needs weights, and has no backward pass");
  require(experts.ids.type == DType::I32, "expert_ids has type ", name_of(experts.ids.type),
          "; expected i32");
  require(experts.count <= kMostExperts, "the weights hold ", experts.count,
          " experts; the limit is ", kMostExperts);
  require(problem.batch.rank <= 1, "with expert_ids, batch_rank is 0 or 1, not ",
          problem.batch.rank);
  require(problem.b.batch_stride[0] == 0, "with expert_ids, b.batch_stride is 0");
  validate_float("with expert_ids, out", problem.out.type);
  validate_span("expert_ids", problem.sized_rows(experts.ids));
}

void validate_weights(const Problem& problem, const WeightFormat& weights) {
  const u32 n = problem.backward ? weights.k : weights.n;
  const u32 k = problem.backward ? weights.n : weights.k;
  const u32 ways = weights.gated ? 2 : 1;
  if (weights.gated) validate_gating(problem);
  require(problem.n == n && problem.k == k, "the weights need n=", n / ways, " and k=", k,
          ", but the product has n=", problem.n / ways, " and k=", problem.k);
  const u64 used = SizedView{problem.b, 1, 1, problem.batch}.span();
  require(used <= weights.count, "b.batch_stride reaches ", used,
          " matrices, but the weights hold ", weights.count);
}

bool is_unset(const Affine& affine) {
  return affine.zero == 0 && (affine.scale == 1 || affine.scale == 0);
}

bool has_scaled_weights(const Problem& problem) {
  return problem.weights && problem.weights->quantization && problem.weights->quantization->scaled;
}

/// Returns how far a byte can lie from the zero point.
u64 validate_affine(const char* name, const Affine& affine, DType type) {
  const int lowest = lowest_of(type);
  require(std::isnormal(affine.scale) && std::isnormal(1 / affine.scale) && affine.scale > 0, name,
          ".scale is ", affine.scale, "; expected a positive, finite number");
  require(affine.zero >= lowest && affine.zero <= lowest + 255, name, ".zero_point is ",
          affine.zero, ", outside the range of ", name_of(type));
  return std::max(affine.zero - lowest, lowest + 255 - affine.zero);
}

void validate_bytes(const char* name, DType type) {
  require(is_byte(type), name, " has type ", name_of(type),
          ", and a product of integers needs i8 or u8");
}

void validate_integer_output(const Problem& problem) {
  if (is_byte(problem.out.type)) {
    validate_affine("out_affine", problem.out_affine, problem.out.type);
  }
  if (problem.out.type != DType::I32) return;
  const bool bare = problem.alpha == 1 && !problem.c && !problem.residual &&
                    problem.activation == Activation::None && problem.a_affine.scale == 1 &&
                    problem.b_affine.scale == 1;
  require(bare && problem.quantize == Quantize::None && !has_scaled_weights(problem),
          "an i32 out holds the bare sums of two integer operands, with no scale, alpha, c or "
          "activation; ask for a float type instead");
}

void validate_integers(const Problem& problem) {
  const bool quantizes = problem.quantize != Quantize::None;
  if (quantizes) {
    validate_float("a, which is to be quantised,", problem.a.type);
  } else {
    validate_bytes("a", problem.a.type);
  }
  validate_bytes(problem.weights ? "the weights' source" : "b", problem.b_type());
  require(!problem.backward, "the backward pass takes a float a, and does not quantise it");
  require(!has_scaled_weights(problem) || problem.b_affine.zero == 0, "b_affine.zero_point is ",
          problem.b_affine.zero, ", but these weights have their own");
  if (problem.rows) {
    validate_float("a_scales", problem.rows->scales.type);
    validate_span("a_scales", problem.sized_rows(problem.rows->scales));
    validate_span("a_zero_points", problem.sized_rows(problem.rows->zeros));
  }
  validate_integer_output(problem);

  const u64 a_reach =
      problem.quantize >= Quantize::PerRow
          ? 255
          : validate_affine("a_affine", problem.a_affine, quantizes ? DType::I8 : problem.a.type);
  const u64 b_reach = validate_affine("b_affine", problem.b_affine, problem.b_type());
  const u64 deepest = kMaxElements / (a_reach * b_reach);
  const u64 depth = problem.has_exact_sums() ? problem.k : problem.weights->group();
  require(depth <= deepest, problem.has_exact_sums() ? "k is " : "the group size is ", depth,
          ", and with these zero points int32 sums can overflow past ", deepest);
}

void validate_floats(const Problem& problem) {
  require(!is_byte(problem.out.type), "out has type ", name_of(problem.out.type),
          ", which needs an a that is bytes or is quantised");
  for (const Affine& affine : {problem.a_affine, problem.b_affine}) {
    require(is_unset(affine),
            "a scale or zero point is set, but a is neither bytes nor to be quantised");
  }
  if (!has_scaled_weights(problem)) {
    require(is_float(problem.b_type()), "a has type ", name_of(problem.a.type), " and b has type ",
            name_of(problem.b_type()), "; convert one, or have a quantised");
  }
  validate_float("out", problem.out.type);
}

}  // namespace

void validate_float(const char* name, DType type) {
  require(is_float(type), name, " has type ", name_of(type), "; expected f32, f16 or bf16");
}

void validate_output(const char* name, const SizedView& output) {
  validate_span(name, output);
  if (output.overlaps_itself()) {
    fail(Status::InvalidArgument, name, " (", output.describe(),
         ") has elements that share an address");
  }
}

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

  require(problem.weights || !problem.backward, "backward is set, and there are no weights");
  if (problem.is_integer()) {
    validate_integers(problem);
  } else {
    validate_floats(problem);
  }
  validate_operand("a", problem.sized_a());
  if (problem.weights) {
    validate_weights(problem, *problem.weights);
  } else {
    validate_operand("b", problem.sized_b());
  }
  if (problem.c) {
    validate_float("c", problem.c->type);
    validate_span("c", problem.sized(*problem.c));
  }
  if (problem.residual) {
    validate_float("residual", problem.residual->type);
    validate_span("residual", problem.sized(*problem.residual));
  }
  if (problem.experts) validate_experts(problem, *problem.experts);
  require(is_byte(problem.out.type) || is_unset(problem.out_affine),
          "out_affine is set, but out has type ", name_of(problem.out.type));
  validate_output("out", problem.sized(problem.out));
}

}  // namespace anygemm
