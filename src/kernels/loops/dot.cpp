#include "kernels/loops/dot.h"

namespace anygemm {

using namespace shader;

DotTile::DotTile(const GemmKernel& kernel)
    : input_(kernel.unit.input), integer_dot_(kernel.integer_dot), columns_(kernel.tactic.tile.n) {
  for (u32 i = 0; i < kernel.tactic.tile.m * columns_; ++i) {
    sums_.emplace_back("sum", zero(input_ == DType::F16 ? kF16x2 : wide_type(input_)));
    if (kernel.scale_group() > 0) scaled_.emplace_back("scaled", 0.0F);
  }
}

Value DotTile::factor(const Value& word) const {
  if (input_ == DType::I8 && !integer_dot_) {
    return let("factor", make({Scalar::I32, 4}, unpack_all(input_, {word}, 4)));
  }
  return let("factor", bitcast(sums_[0].type(), word));
}

Value DotTile::plus_product(const Value& sum, const Value& a, const Value& b) const {
  if (is_float(input_)) return fma(a, b, sum);
  if (integer_dot_) return sum + dot_bytes(a, b);
  return sum + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

void DotTile::add(const Values& a, Values b) const {
  for (Value& word : b) word = factor(word);
  for (u32 row = 0; row < a.size(); ++row) {
    const Value left = factor(a[row]);
    for (u32 i = 0; i < columns_; ++i) {
      // Going back and forth, each product shares a factor with the one before.
      const u32 column = row % 2 == 0 ? i : columns_ - 1 - i;
      const Var& sum = sums_[row * columns_ + column];
      sum.set(plus_product(sum, left, b[column]));
    }
  }
}

void DotTile::rescale(const Values& scales) const {
  for (u32 i = 0; i < sums_.size(); ++i) {
    scaled_[i].set(fma(cast(kF32, sums_[i]), scales[i % columns_], scaled_[i]));
    sums_[i].set(zero(kI32));
  }
}

Value DotTile::total(u32 row, u32 column) const {
  const Value sum((scaled_.empty() ? sums_ : scaled_)[row * columns_ + column].expr());
  return input_ == DType::F16 ? cast(kF32, sum[0]) + cast(kF32, sum[1]) : sum;
}

void DotTile::store(const Epilogue& epilogue, const Placer& place_row,
                    const Placer& place_quad) const {
  for (u32 first = 0; first < columns_; first += 4) {
    const Columns quad = epilogue.columns(place_quad(first), 4);
    for (u32 row = 0; row < sums_.size() / columns_; ++row) {
      epilogue.store(
          place_row(row), quad,
          {total(row, first), total(row, first + 1), total(row, first + 2), total(row, first + 3)});
    }
  }
}

}  // namespace anygemm
