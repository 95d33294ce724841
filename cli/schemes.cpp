#include "schemes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <sstream>

namespace cli {
namespace {

using check::Case;

struct Scheme {
  const char* name;
  ag_type x;
  ag_scheme weights = AG_PLAIN;
  uint64_t group_size = 0;
  void (*adapt)(Case&) = nullptr;
};

void with_zero_points(Case& spec) {
  spec.weights->zero_points.type = AG_U8;
  ag::describe(*spec.weights);
}

void per_row(Case& spec) { spec.gemm.quantize = AG_QUANTIZE_PER_ROW; }

void fixed(Case& spec) {
  spec.gemm.quantize = AG_QUANTIZE_FIXED;
  spec.gemm.a_affine = {1.0F / 100, -3};
}

void bytes_in_and_out(Case& spec) {
  spec.gemm.a.type = spec.gemm.out.type = AG_I8;
  spec.gemm.a_affine = {1.0F / 100, -3};
  spec.gemm.out_affine = {std::sqrt(static_cast<float>(spec.gemm.k)) / 50, 2};
}

void exact(Case& spec) { spec.gemm.out.type = AG_I32; }

void live(Case& spec) { spec.weights.reset(); }

void backward(Case& spec) { spec = check::backward_of(spec); }

void weight_gradient(Case& spec) {
  spec = {ag_gemm_weight_gradient(spec.gemm.a.type, spec.gemm.m, spec.gemm.n, spec.gemm.k)};
}

constexpr Scheme kSchemes[] = {
    {"f32", AG_F32},
    {"f16", AG_F16},
    {"bf16", AG_BF16},
    {"f16_mm", AG_F16, AG_PLAIN, 0, live},
    {"q8", AG_F16, AG_Q8CSW},
    {"q4", AG_F16, AG_Q4GSW, 32},
    {"qcs4w", AG_F16, AG_QCS4W},
    {"nbits4", AG_F16, AG_NBITS4, 32, with_zero_points},
    {"nbits8", AG_F16, AG_NBITS8, 32, with_zero_points},
    {"q4_0", AG_F16, AG_Q4_0},
    {"q8_0", AG_F16, AG_Q8_0},
    {"q4_k", AG_F16, AG_Q4_K},
    {"q5_k", AG_F16, AG_Q5_K},
    {"q6_k", AG_F16, AG_Q6_K},
    {"mxfp4", AG_F16, AG_MXFP4},
    {"dq8ca_q4", AG_F16, AG_Q4GSW, 32, per_row},
    {"dq8ca_q8", AG_F16, AG_Q8CSW, 0, per_row},
    {"q8ta_q8csw", AG_F16, AG_Q8CSW, 0, fixed},
    {"q8ta", AG_F32, AG_Q8CSW, 0, bytes_in_and_out},
    {"i8", AG_I8, AG_PLAIN, 0, exact},
    {"u8", AG_U8, AG_PLAIN, 0, exact},
    {"dw", AG_F32, AG_PLAIN, 0, weight_gradient},
    {"q4_backward", AG_F32, AG_Q4GSW, 32, backward},
    {kRequant, AG_F32, AG_Q4GSW, 32},
};

/// What may follow a scheme's name, after a "+".
struct Extra {
  const char* name;
  void (*adapt)(Case&);
};

constexpr Extra kExtras[] = {
    {"image", [](Case& spec) { spec.weights->storage = AG_IMAGE_2D; }},
    {"gated",
     [](Case& spec) {
       spec.weights->gated = 1;
       spec.weights->count *= 2;
       spec.gemm.activation = AG_SILU;
       spec.gemm.alpha = 1 / std::sqrt(static_cast<float>(spec.gemm.k)) / 8;
     }},
    {"residual", [](Case& spec) { spec.gemm.residual = spec.gemm.out; }},
    {"moe", [](Case& spec) { spec = check::grouped(spec, 32, 4); }},
};

template <class Entry, size_t kCount>
const Entry& find(const Entry (&entries)[kCount], const std::string& name, const char* kind) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (name == entry.name) return entry;
    names.emplace_back(entry.name);
  }
  throw std::runtime_error(
      fmt::format("unknown {} '{}'; there are {}", kind, name, fmt::join(names, ", ")));
}

}  // namespace

Case case_of(const std::string& name, uint64_t m, uint64_t n, uint64_t k) {
  std::istringstream parts(name + "+");
  std::string part;
  std::getline(parts, part, '+');
  const Scheme& scheme = find(kSchemes, part, "scheme");
  Case spec = check::linear_case(scheme.x, m, n, k, scheme.weights, scheme.group_size);
  if (scheme.adapt != nullptr) scheme.adapt(spec);
  for (std::set<std::string> seen; std::getline(parts, part, '+');) {
    const Extra& extra = find(kExtras, part, "addition");
    if (!seen.insert(part).second) {
      throw std::runtime_error(fmt::format("{} has +{} twice", name, part));
    }
    if (!spec.weights || scheme.name == std::string_view(kRequant)) {
      throw std::runtime_error(fmt::format("{} takes no additions", scheme.name));
    }
    extra.adapt(spec);
  }
  return spec;
}

std::string describe_schemes() {
  constexpr size_t kPerLine = 9;
  std::string text = "Schemes:";
  for (size_t i = 0; const Scheme& scheme : kSchemes) {
    text += fmt::format("{} {}", i++ % kPerLine == 0 ? "\n " : "", scheme.name);
  }
  text += "\n  and after one with weights, any of";
  for (const Extra& extra : kExtras) text += fmt::format(" +{}", extra.name);
  return text;
}

}  // namespace cli
