// The copies that come before a product, and what the product is once they are made.
#pragma once

#include "kernels/spec.h"

namespace anygemm {

struct Staging {
  explicit Staging(const Problem& problem) : source(problem), product(problem) {}

  Problem source;  ///< What the copies read, and the epilogue writes.
  /// What the main kernel computes. A copied operand's view is of the workspace, and zero points
  /// are those of signed bytes. Scales that all elements share have gone into alpha.
  Problem product;
  DequantizeSpec dequantize;
  /// The batch that each copy covers, if there is a copy. Broadcast axes have size 1.
  std::optional<Batch> a_copies;
  std::optional<Batch> b_copies;
  std::optional<Routing> routing;
  u64 bytes = 0;  ///< Of the workspace that the copies take.

  bool sorts() const { return routing && routing->sorted; }
  /// Whether the product itself finds the sorted rows of A, since no copy has.
  bool gathers() const { return sorts() && !a_copies; }
  /// The pass that adds up splits has no binding to spare for the rows' terms or experts.
  bool can_split() const { return !dequantize.rows && !routing; }
};

/// Makes the copies that the tactic asks for, and those that integer arithmetic needs.
Staging stage(const Problem& problem, const MatrixUnit& unit, const Tactic& tactic);

/// Whether the product multiplies 4-bit codes as bytes.
bool multiplies_nibbles(const Problem& problem, DType input);

}  // namespace anygemm
