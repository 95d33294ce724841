#include "kernels/dequantizer.h"

namespace anygemm {

using namespace shader;

Dequantizer::Dequantizer(const DequantizeSpec& spec, Tile tile, bool by_address)
    : spec_(spec), tile_(std::move(tile)), by_address_(by_address) {
  if (!spec.weights) return;
  cells_.emplace(*spec.weights, Window{.port = Port::B,
                                       .origin = tile_.origin(Port::B),
                                       .outer_size = tile_.sizes.n,
                                       .k_size = tile_.sizes.k,
                                       .group = {kAnywhere, 1},
                                       .by_address = by_address});
}

/// The scale, the zero point and the sum of centred codes, which follow a copied row.
Value Dequantizer::row_terms(const Value& row) const {
  const Value end = tile_.origin(Port::A) + row * param(Port::A, Place::RowStride) +
                    round_up(tile_.sizes.k, kBlock.depth);
  return Array::input("row_terms", static_cast<u32>(Port::A), word_vector(4), by_address_)
      .load(end / (4 * per_word(spec_.rows.value())));
}

Columns Dequantizer::columns(const Value& first, u32 count) const {
  const auto read = [&](Value (Cells::*quad)(const Value&) const) {
    Values quads;
    for (u32 i = 0; i < count; i += 4) quads.push_back(((*cells_).*quad)(first + i));
    if (count >= 4) return flatten(quads);
    Values part;
    for (u32 i = 0; i < count; ++i) part.push_back(quads[0][first % 4 + i]);
    return part;
  };
  Columns columns{first};
  if (spec_.a_zero) columns.sums = read(&Cells::sums);
  if (spec_.weights && spec_.weights->quantization->scaled) {
    columns.channels = read(&Cells::channels);
  }
  return columns;
}

Value Dequantizer::row_zero(const Value& row) const {
  return spec_.rows ? let("zero_point", bitcast(kI32, row_terms(row)[1])) : param(Param::AZero);
}

// With a' = a - za:  sum a' (b - zb)  =  sum a b  -  za sum b  -  zb sum a'.
// The terms may wrap round in 32 bits, and the result is right all the same.
void Dequantizer::centre(const Value& row, const Columns& columns, Values& sums) const {
  if (spec_.a_zero) {
    const Value zero = row_zero(row);
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] = sums[i] - zero * bitcast(kI32, columns.sums[i]);
    }
  }
  if (spec_.b_zero) {
    const Value excess = let("excess", param(Param::BZero) * bitcast(kI32, row_terms(row)[2]));
    for (Value& sum : sums) sum = sum - excess;
  }
}

void Dequantizer::scale(const Value& row, const Columns& columns, Values& sums) const {
  Value factor = tile_.alpha ? *tile_.alpha : param(Param::Alpha);
  if (spec_.rows) factor = let("factor", factor * bitcast(kF32, row_terms(row)[0]));
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] = (columns.channels.empty() ? factor : factor * bitcast(kF32, columns.channels[i])) *
              cast(kF32, sums[i]);
  }
}

}  // namespace anygemm
