#pragma once

#include "kernels/epilogue.h"
#include "kernels/loops/interleave.h"

namespace anygemm {

/// A subgroup's tile of sums, and their way out to the epilogue.
class MatrixSums {
 public:
  /// The subgroup's tile starts at (`row`, `column`) in the workgroup's.
  MatrixSums(const GemmKernel& kernel, shader::Value row, shader::Value column);

  /// The shared memory that store() needs.
  static u32 shared_words(const GemmKernel& kernel);

  /// Adds to one row of matrices.
  void add(u32 row, const shader::Value& a, const shader::Values& b) const;
  void store(const shader::Array& shared, const Epilogue& epilogue) const;

 private:
  void store_from_lanes(const Epilogue& epilogue) const;
  void store_through(const shader::Array& shared, const Epilogue& epilogue) const;

  const GemmKernel& kernel_;
  shader::Value row_;
  shader::Value column_;
  Interleave column_order_;
  u32 rows_;  ///< Of matrices.
  u32 columns_;
  std::vector<shader::Var> sums_;
};

}  // namespace anygemm
