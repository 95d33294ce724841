#include "kernels/loops/dot.h"

namespace anygemm {

using namespace shader;

DotTile::DotTile(const GemmKernel& kernel, const Epilogue& epilogue, Placer place_row,
                 Placer place_quad)
    : epilogue_(epilogue),
      place_row_(std::move(place_row)),
      place_quad_(std::move(place_quad)),
      input_(kernel.unit.input),
      integer_dot_(kernel.integer_dot),
      columns_(kernel.tactic.tile.n) {
  for (u32 i = 0; i < kernel.tactic.tile.m * columns_; ++i) {
    sums_.emplace_back("sum", zero(input_ == DType::F16 ? kF16x2 : wide_type(input_)));
    if (kernel.scale_group() > 0) scaled_.emplace_back("scaled", 0.0F);
  }
  if (!kernel.epilogue.dequantize.group_zero) return;
  for (u32 row = 0; row < kernel.tactic.tile.m; ++row) {
    row_zeros_.push_back(epilogue.row_zero(place_row_(row)));
  }
  for (u32 i = 0; i < columns_; ++i) column_sums_.emplace_back("column_sum", zero(kI32));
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
  for (u32 i = 0; i < column_sums_.size(); ++i) {
    column_sums_[i].set(plus_product(column_sums_[i], factor(0x01010101), b[i]));
  }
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
    Value sum(sums_[i].expr());
    if (!row_zeros_.empty()) sum = sum - row_zeros_[i / columns_] * column_sums_[i % columns_];
    scaled_[i].set(fma(cast(kF32, sum), scales[i % columns_], scaled_[i]));
    sums_[i].set(zero(kI32));
  }
  for (const Var& sum : column_sums_) sum.set(zero(kI32));
}

Value DotTile::total(u32 row, u32 column) const {
  const Value sum((scaled_.empty() ? sums_ : scaled_)[row * columns_ + column].expr());
  return input_ == DType::F16 ? cast(kF32, sum[0]) + cast(kF32, sum[1]) : sum;
}

void DotTile::store() const {
  for (u32 first = 0; first < columns_; first += 4) {
    const Columns quad = epilogue_.columns(place_quad_(first), 4);
    for (u32 row = 0; row < sums_.size() / columns_; ++row) {
      epilogue_.store(
          place_row_(row), quad,
          {total(row, first), total(row, first + 1), total(row, first + 2), total(row, first + 3)});
    }
  }
}

}  // namespace anygemm
