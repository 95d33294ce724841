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
  u32 parts = 1;
  u32 part_size = 0;  ///< In elements.
  /// The element that holds (row, column) in the first part. It is a sum over their bits.
  std::function<shader::Value(const shader::Value&, const shader::Value&)> address;
  /// The row of the tile that a row of the strip stands for.
  std::function<shader::Value(const shader::Value&)> tile_row;
};

/// Adds up a strip's parts in a fixed order, and stores it through the epilogue with coalesced
/// accesses. The whole workgroup calls it, just after writing the strip.
void drain(const shader::Array& shared, const Strip& strip, const Epilogue& epilogue,
           u32 invocations);

}  // namespace anygemm
