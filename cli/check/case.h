#pragma once

#include <optional>
#include <string>

#include "check/host_matrix.h"

namespace check {

/// A product to run and check, with how its data is made.
struct Case {
  /// Its weights and tactic stay null: the fields below stand for them.
  ag_gemm gemm{};
  std::optional<ag_weights_desc> weights;
  std::string tactic;
  bool in_place = false;  ///< C is the output itself.
  uint64_t margin = 64;   ///< Poisoned bytes after each buffer's last element.

  uint64_t seed = 1;
  Formula a;  ///< Where these are empty, the values are random. B is indexed [k, n].
  Formula b;
  Formula c;

  std::vector<uint64_t> batch() const { return {gemm.batch, gemm.batch + gemm.batch_rank}; }
  std::string describe() const;
};

/// x W^T with packed weights, all of one type and row-major.
Case linear_case(ag_type type, uint64_t m, uint64_t n, uint64_t k);

}  // namespace check
