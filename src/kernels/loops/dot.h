#pragma once

#include "kernels/epilogue.h"

namespace anygemm {

/// An invocation's tile of running dot products. It takes factors a word at a time: one f32, two
/// fp16 or four int8 along k.
class DotTile {
 public:
  /// Says where one of this tile's rows, or a quad of its columns, lies in the workgroup's.
  using Placer = std::function<shader::Value(u32)>;

  DotTile(const GemmKernel& kernel, const Epilogue& epilogue, Placer place_row, Placer place_quad);

  /// Adds the outer product of one word from each row of A and one from each column of B.
  void add(const shader::Values& a, shader::Values b) const;
  /// Ends a group of integer products, given each column's scale.
  void rescale(const shader::Values& scales) const;
  shader::Value total(u32 row, u32 column) const;
  void store() const;

 private:
  /// Names a word in the form that is multiplied, for use in many products.
  shader::Value factor(const shader::Value& word) const;
  shader::Value plus_product(const shader::Value& sum, const shader::Value& a,
                             const shader::Value& b) const;

  const Epilogue& epilogue_;
  Placer place_row_;
  Placer place_quad_;
  DType input_;
  bool integer_dot_;
  u32 columns_;
  std::vector<shader::Var> sums_;
  std::vector<shader::Var> scaled_;  ///< The groups that have ended, if there are groups.
  shader::Values row_zeros_;
  std::vector<shader::Var> column_sums_;  ///< Of B in this group, if the rows have zero points.
};

}  // namespace anygemm
