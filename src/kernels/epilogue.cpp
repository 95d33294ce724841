#include "kernels/epilogue.h"

#include "kernels/activation.h"
#include "kernels/rounding.h"
#include "kernels/routing.h"

namespace anygemm {

using namespace shader;

Epilogue::Epilogue(const EpilogueSpec& spec, const Tile& tile)
    : spec_(spec),
      tile_(tile),
      dequantizer_(spec.dequantize, tile, spec.reach.by_address),
      results_{
          {spec.out, Port::Out,
           tile.origin(Port::Out) + (spec.partial ? tile.split * param(Param::SplitStride) : 0),
           spec.reach}} {
  if (spec.c) results_.c.emplace(*spec.c, Port::C, tile.origin(Port::C), spec.reach);
  if (spec.residual) {
    results_.residual.emplace(*spec.residual, Port::Residual, tile.origin(Port::Residual),
                              spec.reach);
  }
}

void Epilogue::store(const Value& row, const Columns& columns, Values sums) const {
  const Value m = let("m", tile_.row + row);
  when(m < tile_.sizes.m && columns.first < tile_.sizes.n, [&] {
    dequantizer_.centre(m, columns, sums);
    if (!spec_.is_bare()) dequantizer_.scale(m, columns, sums);
    if (!spec_.sorted) {
      store_row(results_, m, columns.first, sums);
      return;
    }
    const SortedRow home(m);
    Results results{results_.out.in_slot(home.slot)};
    if (results_.c) results.c = results_.c->in_slot(home.slot);
    if (results_.residual) results.residual = results_.residual->in_slot(home.slot);
    when(home.exists(), [&] { store_row(results, home.row, columns.first, sums); });
  });
}

void Epilogue::store_row(const Results& results, const Value& row, const Value& first,
                         const Values& sums) const {
  for (u32 i = 0; i < sums.size(); i += width()) {
    const Value column = (first + i) / (spec_.gated ? 2 : 1);
    const Values run(sums.begin() + i, sums.begin() + i + width());
    when(i == 0 ? boolean(true) : first + i < tile_.sizes.n, [&] {
      results.out.store(row, column, spec_.is_bare() ? run : finish(results, row, column, run));
    });
  }
}

Values Epilogue::load(const ResultMatrix& matrix, const Value& row, const Value& column,
                      u32 count) const {
  // An image's last texel is stored whole, even if the row ends inside it.
  const bool may_overhang = spec_.out.image && matrix.width() == 1;
  Values values;
  for (u32 i = 0; i < count; i += matrix.width()) {
    const Value at = may_overhang ? min(column + i, tile_.sizes.n - 1) : column + i;
    for (const Value& value : matrix.load(row, at)) values.push_back(value);
  }
  return values;
}

Values Epilogue::finish(const Results& results, const Value& row, const Value& column,
                        const Values& values) const {
  const u32 count = results.out.width();
  const Values c = results.c ? load(*results.c, row, column, count) : Values{};
  const Values residual = results.residual ? load(*results.residual, row, column, count) : Values{};
  Values outputs;
  for (u32 i = 0; i < count; ++i) {
    Value y = values[spec_.gated ? 2 * i : i];
    if (results.c) y = fma(param(Param::Beta), c[i], y);
    y = activate(spec_.activation, let("y", y));
    if (spec_.gated) y = y * values[2 * i + 1];
    if (results.residual) y = y + residual[i];
    if (spec_.out.image) y = select(column + i < tile_.sizes.n, y, 0.0F);
    if (!is_float(spec_.out.type)) {
      y = to_byte(spec_.out.type, y * param(Param::InverseScale), param(Param::OutZero));
    }
    outputs.push_back(y);
  }
  return outputs;
}

}  // namespace anygemm
