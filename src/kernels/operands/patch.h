#pragma once

#include "kernels/words.h"

namespace anygemm {

/// The size of a small rectangle of an operand.
struct PatchShape {
  u32 outer = 1;
  u32 depth = 1;
};

/// A rectangle of an operand in one invocation's registers, as lines of packed elements.
struct Patch {
  DType type = DType::F32;
  bool along_k = true;  ///< Whether a line runs along k, not along the outer axis.
  u32 length = 0;       ///< Elements in a line.
  std::vector<shader::Values> lines;

  /// The same word of every line.
  shader::Values across(u32 word) const;
  Patch converted(DType to) const;
  Patch with_lines_along_k() const;
};

}  // namespace anygemm
