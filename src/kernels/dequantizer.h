#pragma once

#include "kernels/weights/cells.h"

namespace anygemm {

/// The first part of the epilogue: from sums of codes to what they stand for.
class Dequantizer {
 public:
  Dequantizer(const DequantizeSpec& spec, Tile tile);

  /// Takes zero points out of the sums of consecutive columns. Integer sums stay exact.
  void centre(const shader::Value& row, const shader::Value& column, shader::Values& sums) const;
  /// What to multiply each of them by, alpha included.
  shader::Values factors(const shader::Value& row, const shader::Value& column, u32 count) const;

 private:
  using PerColumn = shader::Value (Cells::*)(const shader::Value&) const;

  shader::Value row_terms(const shader::Value& row) const;
  shader::Values column_terms(PerColumn which, shader::Type type, const shader::Value& column,
                              u32 count) const;

  DequantizeSpec spec_;
  Tile tile_;
  std::optional<Cells> cells_;
};

}  // namespace anygemm
