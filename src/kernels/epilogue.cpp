#include "kernels/epilogue.h"

#include "kernels/activation.h"
#include "kernels/rounding.h"

namespace anygemm {

using namespace shader;

Epilogue::Epilogue(const EpilogueSpec& spec, const Tile& tile)
    : spec_(spec),
      tile_(tile),
      dequantizer_(spec.dequantize, tile),
      out_(spec.out, Port::Out,
           tile.origin(Port::Out) + (spec.partial ? tile.split * param(Param::SplitStride) : 0),
           spec.storage16) {
  if (spec.c) c_.emplace(*spec.c, Port::C, tile.origin(Port::C), spec.storage16);
}

void Epilogue::store(const Value& row, const Value& column, const Values& sums) const {
  const Value m = let("m", tile_.row + row);
  for (auto first = sums.begin(); first != sums.end(); first += width()) {
    const Value n = let("n", tile_.column + column + static_cast<u32>(first - sums.begin()));
    when(m < tile_.sizes.m && n < tile_.sizes.n,
         [&] { out_.store(m, n, finish(m, n, Values(first, first + width()))); });
  }
}

Values Epilogue::finish(const Value& row, const Value& column, Values sums) const {
  if (spec_.partial) return sums;
  dequantizer_.centre(row, column, sums);
  if (spec_.out.type == DType::I32) return sums;
  const Values factors = dequantizer_.factors(row, column, sums.size());
  for (size_t i = 0; i < sums.size(); ++i) sums[i] = factors[i] * cast(kF32, sums[i]);
  for (u32 i = 0; c_ && i < sums.size();) {
    for (const Value& c : c_->load(row, column + i)) {
      sums[i] = fma(param(Param::Beta), c, sums[i]);
      ++i;
    }
  }
  for (Value& sum : sums) {
    sum = activate(spec_.activation, let("y", sum));
    if (!is_float(spec_.out.type)) {
      sum = to_byte(spec_.out.type, sum * param(Param::InverseScale), param(Param::OutZero));
    }
  }
  return sums;
}

}  // namespace anygemm
