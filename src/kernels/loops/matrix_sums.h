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
  static u32 shared_words(const GemmKernel& kernel);

  // As for a Feed. Integer products in groups need their scales a step ahead.
  void begin();
  void prepare(const shader::Value& k);

  /// Takes a slice's matrices of B.
  void start_slice(u32 slice, const shader::Values& b);
  /// Adds their products with one matrix of A to its row.
  void add(u32 row, const shader::Value& a) const;
  void store(const shader::Array& shared) const;

 private:
  using Held = std::map<std::pair<u32, u32>, shader::Value>;

  shader::Value plus_product(const shader::Value& sum, const shader::Value& a,
                             const shader::Value& b) const;
  /// What one matrix of a group's integer products starts from, to take out A's zero points.
  shader::Value corrections(u32 row, u32 column) const;
  shader::Value scale_of(u32 n) const;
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
  u32 slice_ = 0;
  shader::Values b_;

  std::optional<GroupScales> group_scales_;
  std::vector<u32> quads_;                      ///< The lane's columns lie in these.
  std::map<u32, shader::Value> negated_zeros_;  ///< By row from the lane's first, if A has them.
  shader::Values column_sums_;                  ///< Of B in this slice, if so.
  std::optional<Registers> scales_ahead_;
  shader::Values scales_;  ///< By slice, quad and column.
};

}  // namespace anygemm
