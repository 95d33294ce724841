#pragma once

#include <functional>

#include "kernels/epilogue.h"

namespace anygemm {

/// Some rows of a workgroup's tile of sums, in shared memory. Workers that split K have each
/// written their own part, and the parts lie one after another.
struct Strip {
  DType type = DType::F32;
  u32 rows = 1;
  u32 columns = 4;
  u32 pitch = 4;  ///< In elements.
  u32 parts = 1;

  u32 words() const { return parts * rows * pitch / per_word(type); }
  shader::Value address(const shader::Value& part, const shader::Value& row,
                        const shader::Value& column) const {
    return part * (rows * pitch) + row * pitch + column;
  }
};

/// Adds up a strip's parts in a fixed order, and stores it through the epilogue with coalesced
/// accesses. The whole workgroup calls it, just after writing the strip. `tile_row` gives the row
/// of the tile that a row of the strip stands for.
void drain(const shader::Array& shared, const Strip& strip, const Epilogue& epilogue,
           u32 invocations, const std::function<shader::Value(const shader::Value&)>& tile_row);

}  // namespace anygemm
