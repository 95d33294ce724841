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
}

void Epilogue::store(const Value& row, const Columns& columns, Values sums) const {
  const Value m = let("m", tile_.row + row);
  when(m < tile_.sizes.m && columns.first < tile_.sizes.n, [&] {
    const bool bare = spec_.partial || spec_.out.type == DType::I32;
    dequantizer_.centre(m, columns, sums);
    if (!bare) dequantizer_.scale(m, columns, sums);
    for (u32 i = 0; i < sums.size(); i += width()) {
      const Value n = columns.first + i;
      const Values run(sums.begin() + i, sums.begin() + i + width());
      when(i == 0 ? boolean(true) : n < tile_.sizes.n,
           [&] { out_.store(m, n, bare ? run : finish(m, n, run)); });
    }
  });
}

Values Epilogue::finish(const Value& row, const Value& column, Values values) const {
  for (u32 i = 0; c_ && i < values.size();) {
    for (const Value& c : c_->load(row, column + i)) {
      values[i] = fma(param(Param::Beta), c, values[i]);
      ++i;
    }
  }
  for (Value& value : values) {
    value = activate(spec_.activation, let("y", value));
    if (!is_float(spec_.out.type)) {
      value = to_byte(spec_.out.type, value * param(Param::InverseScale), param(Param::OutZero));
    }
  }
  return values;
}

}  // namespace anygemm
