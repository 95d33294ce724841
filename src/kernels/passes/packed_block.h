// Where a cell of packed weights comes from.
#pragma once

#include "kernels/operands/strided.h"
#include "kernels/weights/layout.h"

namespace anygemm {

/// A workgroup's block of packed rows. Gated weights take their rows in turn from the two matrices
/// of the inner batch axis, and the workgroups of both share the blocks.
class PackedBlock {
 public:
  PackedBlock(const Tile& tile, bool gated) : tile_(tile), ways_(gated ? 2 : 1) {}

  /// In all of the packed matrix.
  shader::Value rows() const { return tile_.sizes.n * ways_; }
  shader::Value first_row() const {
    return ways_ == 1 ? tile_.column : tile_.column * 2 + tile_.inner_batch * kBlock.outer;
  }

  /// The matrix that holds row `row` of any cell.
  Tile source(u32 row) const {
    Tile half = tile_;
    if (ways_ > 1) half.inner_batch = row % ways_;
    return half;
  }
  /// And where, for the cell whose first packed row is `first`.
  shader::Value source_row(const shader::Value& first, u32 row) const {
    return first / ways_ + row / ways_;
  }

  /// A cell of a source whose elements are read as they are.
  Patch read(const StridedSpec& spec, const Corner& corner) const {
    if (ways_ == 1) return read_strided(spec, tile_, Port::B, kCell, corner);
    Patch cell{spec.type, true, kCell.depth};
    for (u32 row = 0; row < kCell.outer; ++row) {
      const Corner start{source_row(corner.outer, row), corner.k};
      cell.lines.push_back(
          read_strided(spec, source(row), Port::B, {1, kCell.depth}, start).lines[0]);
    }
    return cell;
  }

 private:
  Tile tile_;
  u32 ways_;
};

}  // namespace anygemm
