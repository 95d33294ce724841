#pragma once

#include "kernels/weights/cells.h"

namespace anygemm {

/// Consecutive columns of the output, and any terms that the weights have for each.
struct Columns {
  shader::Value first;
  shader::Values sums;
  shader::Values channels;
};

/// The first part of the epilogue: from sums of codes to what they stand for.
class Dequantizer {
 public:
  Dequantizer(const DequantizeSpec& spec, Tile tile, bool by_address);

  /// They may lie past the output's edge.
  Columns columns(const shader::Value& first, u32 count) const;
  /// The zero point of a row of A, which must exist.
  shader::Value row_zero(const shader::Value& row) const;
  /// Takes zero points out. Integer sums stay exact.
  void centre(const shader::Value& row, const Columns& columns, shader::Values& sums) const;
  /// Applies all scales and alpha, and gives f32.
  void scale(const shader::Value& row, const Columns& columns, shader::Values& sums) const;

 private:
  shader::Value row_terms(const shader::Value& row) const;

  DequantizeSpec spec_;
  Tile tile_;
  bool by_address_;
  std::optional<Cells> cells_;
};

}  // namespace anygemm
