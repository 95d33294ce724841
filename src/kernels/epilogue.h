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
  u32 width() const { return out_.width(); }

  /// Finishes and stores the sums of consecutive columns, unless they lie outside the output.
  /// Coordinates are relative to the tile, and `column` is a multiple of width().
  void store(const shader::Value& row, const shader::Value& column,
             const shader::Values& sums) const;

 private:
  shader::Values finish(const shader::Value& row, const shader::Value& column,
                        shader::Values sums) const;

  EpilogueSpec spec_;
  Tile tile_;
  Dequantizer dequantizer_;
  ResultMatrix out_;
  std::optional<ResultMatrix> c_;
};

}  // namespace anygemm
