// How packed weights W[n, k] lie in memory. The layout is the same on every device and route.
//
// A cell is 4 consecutive n by 8 consecutive k: what one lane reads at once. A block is 32 by 32,
// or 32 cells. A cell's data is cut into 16-byte planes, and a block stores each plane of its 32
// cells side by side, so a subgroup's loads are contiguous. The blocks of 32 rows follow one
// another along k, and both axes are padded to whole blocks with zeros.
#pragma once

#include "core/weight_format.h"
#include "kernels/operands/patch.h"

namespace anygemm {

constexpr PatchShape kCell{4, 8};
constexpr PatchShape kBlock{32, 32};
constexpr u32 kCellsInBlock = 32;
constexpr u32 kVectorBytes = 16;

/// Planes that hold one row of a cell.
constexpr u32 planes_per_row(DType type) { return kCell.depth * size_of(type) / kVectorBytes; }

/// The 16-byte vectors in one matrix.
constexpr u64 matrix_vectors(const WeightFormat& format) {
  return u64{ceil_div(format.n, kBlock.outer)} * ceil_div(format.k, kBlock.depth) * kCellsInBlock *
         kCell.outer * planes_per_row(format.type);
}

// The vector that holds the first plane of row n of the cell at k is the sum of these two. Its
// next plane is kCellsInBlock further.

inline shader::Value vectors_to_row(DType type, const shader::Value& k_blocks,
                                    const shader::Value& n) {
  const u32 row_vectors = planes_per_row(type) * kCellsInBlock;
  return n / kBlock.outer * (k_blocks * (kCell.outer * row_vectors)) +
         n % kCell.outer * row_vectors +
         n % kBlock.outer / kCell.outer * (kBlock.depth / kCell.depth);
}

inline shader::Value vectors_to_depth(DType type, const shader::Value& k) {
  return k / kBlock.depth * (kCell.outer * planes_per_row(type) * kCellsInBlock) +
         k % kBlock.depth / kCell.depth;
}

}  // namespace anygemm
