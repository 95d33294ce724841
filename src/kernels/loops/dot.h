#pragma once

#include "kernels/words.h"

namespace anygemm {

/// A running dot product in one invocation. It takes its factors a word at a time: one f32, two
/// fp16 or four int8 along k.
class Dot {
 public:
  explicit Dot(DType input) : input_(input), sum_("sum", shader::zero(factor_type(input))) {}

  /// Names a word in the form that add() takes, for use in many products.
  static shader::Value factor(DType input, const shader::Value& word) {
    return shader::let("factor", shader::bitcast(factor_type(input), word));
  }

  void add(const shader::Value& a, const shader::Value& b) const { sum_.set(fma(a, b, sum_)); }

  shader::Value total() const {
    using namespace shader;
    if (input_ == DType::F16) return cast(kF32, sum_[0]) + cast(kF32, sum_[1]);
    return Value(sum_.expr());
  }

 private:
  static shader::Type factor_type(DType input) {
    return input == DType::F16 ? shader::kF16x2 : shader::kF32;
  }

  DType input_;
  shader::Var sum_;
};

/// A worker's tile of dot products.
class DotTile {
 public:
  DotTile(DType input, const Extent& tile) : input_(input), columns_(tile.n) {
    for (u32 i = 0; i < tile.m * tile.n; ++i) dots_.emplace_back(input);
  }

  /// Adds the outer product of one word from each row of A and one from each column of B.
  void add(const shader::Values& a, shader::Values b) const {
    for (shader::Value& word : b) word = Dot::factor(input_, word);
    for (size_t row = 0; row < a.size(); ++row) {
      const shader::Value factor = Dot::factor(input_, a[row]);
      for (u32 column = 0; column < columns_; ++column) {
        dots_[row * columns_ + column].add(factor, b[column]);
      }
    }
  }

  /// The sums of four consecutive columns.
  shader::Values quad(u32 row, u32 column) const {
    shader::Values sums;
    for (u32 i = 0; i < 4; ++i) sums.push_back(dots_[row * columns_ + column + i].total());
    return sums;
  }

 private:
  DType input_;
  u32 columns_;
  std::vector<Dot> dots_;
};

}  // namespace anygemm
