#include "kernels/dequantizer.h"

namespace anygemm {

using namespace shader;

Dequantizer::Dequantizer(const DequantizeSpec& spec, Tile tile)
    : spec_(spec), tile_(std::move(tile)) {
  if (!spec.weights) return;
  cells_.emplace(*spec.weights, Window{.port = Port::B,
                                       .origin = tile_.origin(Port::B),
                                       .outer_size = tile_.sizes.n,
                                       .k_size = tile_.sizes.k});
}

/// The scale, the zero point and the sum of centred codes, which follow a copied row.
Value Dequantizer::row_terms(const Value& row) const {
  const Value end = tile_.origin(Port::A) + row * param(Port::A, Place::RowStride) +
                    round_up(tile_.sizes.k, kBlock.depth);
  return Array::input("row_terms", static_cast<u32>(Port::A), word_vector(4))
      .load(end / (4 * per_word(spec_.rows.value())));
}

Values Dequantizer::column_terms(PerColumn which, Type type, const Value& column, u32 count) const {
  if (count == 1) return {bitcast(type, ((*cells_).*which)(column)[column % 4])};
  Values terms;
  for (u32 i = 0; i < count; i += 4) {
    for (const Value& word : flatten({((*cells_).*which)(column + i)}))
      terms.push_back(bitcast(type, word));
  }
  return terms;
}

// With a' = a - za:  sum a' (b - zb)  =  sum a b  -  za sum b  -  zb sum a'.
// The terms may wrap round in 32 bits, and the result is right all the same.
void Dequantizer::centre(const Value& row, const Value& column, Values& sums) const {
  if (spec_.a_zero) {
    const Type type = sums[0].type();
    const Value zero =
        cast(type, spec_.rows ? bitcast(kI32, row_terms(row)[1]) : param(Param::AZero));
    const Values column_sums = column_terms(&Cells::sums, type, column, sums.size());
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] - zero * column_sums[i];
  }
  if (spec_.b_zero) {
    const Value excess = let("excess", param(Param::BZero) * bitcast(kI32, row_terms(row)[2]));
    for (Value& sum : sums) sum = sum - excess;
  }
}

Values Dequantizer::factors(const Value& row, const Value& column, u32 count) const {
  Value factor = param(Param::Alpha);
  if (spec_.rows) factor = let("factor", factor * bitcast(kF32, row_terms(row)[0]));
  Values factors(count, factor);
  if (spec_.weights && spec_.weights->quantization->scaled && !knob("NOCH", 0)) {
    factors = column_terms(&Cells::channels, kF32, column, count);
    for (Value& channel : factors) channel = factor * channel;
  }
  return factors;
}

}  // namespace anygemm
