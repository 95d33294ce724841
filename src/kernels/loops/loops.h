// The three main loops. Each computes one workgroup's tile and hands it to the epilogue.
#pragma once

#include "kernels/epilogue.h"

namespace anygemm {

struct Loop {
  /// Why the loop cannot run this kernel's tactic, or nullptr if it can.
  const char* (*objection)(const GemmKernel&);
  u32 (*shared_words)(const GemmKernel&);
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
