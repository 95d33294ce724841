#pragma once

#include <map>

#include "kernels/epilogue.h"
#include "kernels/loops/interleave.h"
#include "kernels/weights/group_scales.h"

namespace anygemm {

/// A subgroup's tile of sums, and their way out to the epilogue.
class MatrixSums {
 public:
  /// The subgroup's part of the workgroup's tile starts at `row`, `column` and `k`.
  MatrixSums(const GemmKernel& kernel, const Tile& tile, const Epilogue& epilogue,
             const shader::Value& row, const shader::Value& column, shader::Value k);

  /// The shared memory that store() needs: none if lanes store their own sums.
  static u32 strip_words(const GemmKernel& kernel);
  /// That which it declares itself, for A's zero points.
  static u32 zero_words(const GemmKernel& kernel);

  // As for a Feed. Integer products in groups need their scales a step ahead.
  void begin();
  void prepare(const shader::Value& k);

  /// Adds to one row of matrices.
  void add(u32 slice, u32 row, const shader::Value& a, const shader::Values& b) const;
  void store(const shader::Array& shared) const;

 private:
  using Held = std::map<std::pair<u32, u32>, shader::Value>;

  void load_negated_zeros(const shader::Value& first_row);
  shader::Value plus_product(const shader::Value& sum, const shader::Value& a,
                             const shader::Value& b) const;
  u32 column_of(u32 matrix, u32 element) const;
  /// This lane's sums in one row of matrices, by row and column from its first.
  Held held(u32 row) const;
  void store_through(const shader::Array& shared) const;

  const GemmKernel& kernel_;
  Tile tile_;
  const Epilogue& epilogue_;
  Interleave order_;  ///< Of the columns.
  u32 rows_;          ///< Of matrices.
  u32 columns_;
  shader::Value row_;  ///< Where the lane's sums start if its map is known, or else the subgroup's.
  shader::Value column_;
  shader::Value k_;
  std::vector<shader::Var> sums_;  ///< Matrices; with group scales, each element on its own.

  std::optional<GroupScales> group_scales_;
  std::vector<u32> quads_;        ///< The lane's columns lie in these.
  shader::Values negated_zeros_;  ///< For each row of matrices, if A has zero points.
  std::optional<Registers> scales_ahead_;
  shader::Values scales_;  ///< By slice, quad and column.
};

}  // namespace anygemm
