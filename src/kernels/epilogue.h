#pragma once

#include "kernels/dequantizer.h"
#include "kernels/result.h"

namespace anygemm {

/// Everything between a finished sum and the only store.
class Epilogue {
 public:
  Epilogue(const EpilogueSpec& spec, const Tile& tile);

  Access access() const { return spec_.out.access; }
  /// The fewest columns that store() takes at once.
  u32 width() const { return spec_.width(); }

  /// The zero point of one of the tile's rows, for loops that scale their sums by groups.
  shader::Value row_zero(const shader::Value& row) const {
    return dequantizer_.row_zero(min(tile_.row + row, tile_.sizes.m - 1));
  }

  /// Prepares `count` columns for any number of rows. `first` is relative to the tile, and both are
  /// multiples of width().
  Columns columns(const shader::Value& first, u32 count) const {
    return dequantizer_.columns(shader::let("n", tile_.column + first), count);
  }

  /// Finishes and stores one of the tile's rows of sums, but for those outside the output.
  void store(const shader::Value& row, const Columns& columns, shader::Values sums) const;

 private:
  /// The matrices of the output's shape.
  struct Results {
    ResultMatrix out;
    std::optional<ResultMatrix> c;
    std::optional<ResultMatrix> residual;
  };

  void store_row(const Results& results, const shader::Value& row, const shader::Value& first,
                 const shader::Values& sums) const;
  shader::Values finish(const Results& results, const shader::Value& row,
                        const shader::Value& column, const shader::Values& values) const;
  /// Elements of C or the residual, for as many outputs.
  shader::Values load(const ResultMatrix& matrix, const shader::Value& row,
                      const shader::Value& column, u32 count) const;

  EpilogueSpec spec_;
  Tile tile_;
  Dequantizer dequantizer_;
  Results results_;
};

}  // namespace anygemm
