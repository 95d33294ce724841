#include "kernels/weights/schemes/scheme.h"

namespace anygemm {

using namespace shader;

namespace {

/// Tiny scales are common, and a GPU's own conversion may flush fp16 subnormals to zero.
Value from_half(const Value& half) {
  const Value bits = let("bits", half);
  const Value tiny = cast(kF32, bits & 0x3FF) * select(bits < 0x8000, 0x1p-24F, -0x1p-24F);
  return select(equal(bits & 0x7C00, 0), tiny, unpack_halves(bits)[0]);
}

}  // namespace

Value Tensors::bits(Tensor tensor, DType type, const Value& row, const Value& column) const {
  const Port port = kTensorPorts.at(static_cast<size_t>(tensor));
  const u32 per = per_word(type);
  const Value index = let("element", tile_.origin(port) + row * param(port, Place::RowStride) +
                                         column * param(port, Place::ColumnStride));
  const Array words = Array::input(name_of(port), static_cast<u32>(port), kU32);
  return field_of(type, words.load(index / per), index % per);
}

Value Tensors::byte(const Value& row, const Value& column, Tensor tensor) const {
  return bits(tensor, DType::U8, row, column);
}

Value Tensors::nibble(const Value& row, const Value& column, const Value& half,
                      Tensor tensor) const {
  return (byte(row, column, tensor) >> (half * 4)) & 0xF;
}

Value Tensors::half(const Value& row, const Value& column) const {
  const Value low = byte(row, column);
  return from_half(low | (byte(row, column + 1) << 8));
}

Value Tensors::number(Tensor tensor, const Value& row, const Value& column) const {
  const DType type = (tensor == Tensor::Scales ? spec_.scales : spec_.zeros).value();
  const Value raw = bits(tensor, type, row, column);
  return type == DType::F16 ? from_half(raw) : unpack(type, raw, 0);
}

WeightFormat packed_format(const SourceSpec& spec, u32 n, u32 k, u32 count) {
  const Scheme& scheme = scheme_of(spec);
  if (&scheme == &kPlain) return plain_format(spec.values.type, n, k, count);
  return {DType::I8, n, k, count, scheme.format(spec)};
}

const Scheme kPlain{.name = "plain",
                    .shapes = [](const SourceSpec&, u64 n, u64 k) { return Shapes{Shape{n, k}}; }};

}  // namespace anygemm
