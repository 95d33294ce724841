#pragma once

#include <span>

#include "kernels/dequantizer.h"
#include "kernels/result.h"
#include "kernels/routing.h"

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

  /// What a store needs from memory. A loop that asks for many before it stores any has their
  /// loads in flight together.
  struct Row {
    shader::Value m;
    std::optional<SortedRow> home;
    shader::Values residuals;
  };

  bool loads_rows() const { return spec_.residual || spec_.sorted; }
  /// Prepares one of the tile's rows for `count` of these columns.
  Row row(const shader::Value& row, const Columns& columns, u32 count) const;

  /// Finishes and stores a row's sums, but for those outside the output.
  void store(const Row& row, const Columns& columns, shader::Values sums) const;
  void store(const shader::Value& index, const Columns& columns, const shader::Values& sums) const {
    store(row(index, columns, sums.size()), columns, sums);
  }

 private:
  /// The sums that make one output.
  u32 per_output() const { return spec_.gated ? 2 : 1; }
  /// The elements of C or the residual that go with `count` sums. They may lie past the edges.
  shader::Values load(const ResultMatrix& matrix, const Row& row, const shader::Value& first,
                      u32 count) const;
  /// Turns the sums from column `first` into outputs.
  shader::Values finish(const Row& row, const shader::Value& first, const shader::Values& sums,
                        std::span<const shader::Value> residuals) const;

  EpilogueSpec spec_;
  Tile tile_;
  Dequantizer dequantizer_;
  ResultMatrix out_;
  std::optional<ResultMatrix> c_;
  std::optional<ResultMatrix> residual_;
};

}  // namespace anygemm
