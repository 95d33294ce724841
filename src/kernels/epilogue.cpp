#include "kernels/epilogue.h"

#include "kernels/activation.h"
#include "kernels/rounding.h"

namespace anygemm {

using namespace shader;

Epilogue::Epilogue(const EpilogueSpec& spec, const Tile& tile)
    : spec_(spec),
      tile_(tile),
      dequantizer_(spec.dequantize, tile, spec.reach.by_address),
      out_(spec.out, Port::Out,
           tile.origin(Port::Out) + (spec.partial ? tile.split * param(Param::SplitStride) : 0),
           spec.reach) {
  if (spec.c) c_.emplace(*spec.c, Port::C, tile.origin(Port::C), spec.reach);
  if (spec.residual) {
    residual_.emplace(*spec.residual, Port::Residual, tile.origin(Port::Residual), spec.reach);
  }
}

Epilogue::Row Epilogue::row(const Value& row, const Columns& columns, u32 count) const {
  Row result{let("m", tile_.row + row)};
  if (spec_.sorted) result.home.emplace(min(result.m, tile_.sizes.m - 1));
  if (residual_) result.residuals = load(*residual_, result, columns.first, count);
  return result;
}

Values Epilogue::load(const ResultMatrix& matrix, const Row& row, const Value& first,
                      u32 count) const {
  const ResultMatrix own = row.home ? matrix.in_slot(row.home->slot) : matrix;
  const Value m = row.home ? row.home->row : min(row.m, tile_.sizes.m - 1);
  const Value last = tile_.sizes.n / per_output() - matrix.width();
  Values values;
  for (u32 i = 0; i < count / per_output(); i += matrix.width()) {
    for (const Value& value : own.load(m, min(first / per_output() + i, last))) {
      values.push_back(value);
    }
  }
  return values;
}

void Epilogue::store(const Row& row, const Columns& columns, Values sums) const {
  const ResultMatrix out = row.home ? out_.in_slot(row.home->slot) : out_;
  const Value exists = row.m < tile_.sizes.m && (row.home ? row.home->exists() : boolean(true));
  when(exists && columns.first < tile_.sizes.n, [&] {
    dequantizer_.centre(row.m, columns, sums);
    if (!spec_.is_bare()) dequantizer_.scale(row.m, columns, sums);
    for (u32 i = 0; i < sums.size(); i += width()) {
      const Value n = columns.first + i;
      const Values run(sums.begin() + i, sums.begin() + i + width());
      const auto residuals = std::span(row.residuals).subspan(residual_ ? i / per_output() : 0);
      when(i == 0 ? boolean(true) : n < tile_.sizes.n, [&] {
        out.store(row.home ? row.home->row : row.m, n / per_output(),
                  spec_.is_bare() ? run : finish(row, n, run, residuals));
      });
    }
  });
}

Values Epilogue::finish(const Row& row, const Value& first, const Values& sums,
                        std::span<const Value> residuals) const {
  const Values c = c_ ? load(*c_, row, first, sums.size()) : Values{};
  Values outputs;
  for (u32 i = 0; i < out_.width(); ++i) {
    Value y = sums[i * per_output()];
    if (c_) y = fma(param(Param::Beta), c[i], y);
    y = activate(spec_.activation, let("y", y));
    if (spec_.gated) y = y * sums[2 * i + 1];
    if (residual_) y = y + residuals[i];
    // An image's last texel is stored whole, even if the row ends inside it.
    if (spec_.out.image) y = select(first + i < tile_.sizes.n, y, 0.0F);
    if (!is_float(spec_.out.type)) {
      y = to_byte(spec_.out.type, y * param(Param::InverseScale), param(Param::OutZero));
    }
    outputs.push_back(y);
  }
  return outputs;
}

}  // namespace anygemm
