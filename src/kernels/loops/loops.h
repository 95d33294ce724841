// The three main loops. Each computes one workgroup's tile and hands it to the epilogue.
#pragma once

#include "kernels/epilogue.h"
#include "kernels/weights/layout.h"

namespace anygemm {

/// What the planner must know of how a loop runs a kernel.
struct Habits {
  u32 shared_words = 0;
  bool drains = false;   ///< Whether sums leave through shared memory.
  u32 scaled_depth = 0;  ///< The k between two scalings of integer sums, if they have groups.
  u32 decoded_depth = kCell.depth;  ///< Consecutive k of B that an invocation decodes together.
};

struct Loop {
  /// Why the loop cannot run this kernel's tactic, or nullptr if it can.
  const char* (*objection)(const GemmKernel&);
  Habits (*habits)(const GemmKernel&);
  void (*run)(const GemmKernel&, const Tile&, const Epilogue&);
};

/// Subgroups multiply cooperative matrices.
extern const Loop kMatrixLoop;
/// Invocations multiply register tiles out of shared memory.
extern const Loop kStagedLoop;
/// Invocations multiply register tiles straight from memory, and may split K among them.
extern const Loop kStreamedLoop;

inline const Loop& loop_of(const Tactic& tactic) {
  if (tactic.route == Route::Matrix) return kMatrixLoop;
  return tactic.staged == Staged::None ? kStreamedLoop : kStagedLoop;
}

}  // namespace anygemm
