#pragma once

#include <optional>
#include <string>

#include "check/host_matrix.h"

namespace check {

/// A product to run and check, with how its data is made.
struct Case {
  /// Its weights stay null: the field below stands for them.
  ag_gemm gemm{};
  std::optional<ag_weights_desc> weights;
  bool in_place = false;  ///< C is the output itself.
  bool in_arena = false;  ///< All tensors share one buffer, as runtimes keep them.
  uint64_t margin = 64;   ///< Poisoned bytes after each buffer's last element.

  uint64_t seed = 1;
  Formula a;  ///< Where these are empty, the values are random. B is indexed [k, n].
  Formula b;
  Formula c;
  Formula expert_ids;
  Formula scales;  ///< Of quantised weights. With them, `b` gives the bytes of their values.

  std::vector<uint64_t> batch() const { return {gemm.batch, gemm.batch + gemm.batch_rank}; }
  ag_type b_type() const { return weights ? weights->values.type : gemm.b.type; }
  bool has_codes() const { return ag_type_size(b_type()) == 1; }
  bool is_integer() const {
    return gemm.quantize != AG_QUANTIZE_NONE || ag_type_size(gemm.a.type) == 1;
  }
  bool is_gated() const { return weights && weights->gated != 0; }
  bool is_grouped() const { return gemm.expert_ids.type != AG_NONE; }
  /// The matrices of weights, once packed.
  uint64_t experts() const { return weights->count / (is_gated() ? 2 : 1); }
  bool has_exact_sums() const;
  std::string describe() const;
};

/// x W^T with packed weights, all of one type and row-major.
Case linear_case(ag_type type, uint64_t m, uint64_t n, uint64_t k);

/// The same with dense quantised weights. Any scales have the type of x.
Case linear_case(ag_type type, uint64_t m, uint64_t n, uint64_t k, ag_scheme scheme,
                 uint64_t group_size = 0);

/// The backward pass of a case from linear_case().
Case backward_of(Case forward);

/// Sends each row of a linear case to `top` of this many experts.
Case grouped(Case linear, uint64_t experts, uint64_t top);

bool has_scales(ag_scheme scheme);

}  // namespace check
