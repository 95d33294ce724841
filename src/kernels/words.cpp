#include "kernels/words.h"

namespace anygemm {

using namespace shader;

namespace {

/// Rounds to nearest, ties to even, into the low half of a word.
Value to_bf16(const Value& value) {
  const Value bits = let("bits", bitcast(kU32, value));
  return select(is_nan(bits), 0x7FC0, (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

}  // namespace

Value is_nan(const Value& x) { return 0x7F800000 < (bitcast(kU32, x) & 0x7FFFFFFF); }

Type wide_type(DType type) { return is_float(type) ? kF32 : kI32; }

Scalar native_scalar(DType type) {
  switch (type) {
    case DType::F32: return Scalar::F32;
    case DType::F16: return Scalar::F16;
    case DType::BF16: return Scalar::BF16;
    case DType::I32: return Scalar::I32;
    default: return Scalar::I8;
  }
}

Type matrix_type(const MatrixUnit& unit, MatrixUse use) {
  if (unit.transposed) {
    const MatrixUse other = use == MatrixUse::A ? MatrixUse::B : MatrixUse::A;
    return matrix_type(transposed(unit), use == MatrixUse::Sum ? use : other);
  }
  return {native_scalar(use == MatrixUse::Sum ? unit.sum : unit.input),
          use == MatrixUse::A ? unit.shape.k : unit.shape.n,
          use == MatrixUse::B ? unit.shape.k : unit.shape.m, use};
}

Values flatten(const Values& vectors) {
  Values words;
  for (const Value& vector : vectors) {
    for (u32 i = 0; i < vector.type().columns; ++i) words.push_back(vector[i]);
  }
  return words;
}

Value unpack(DType type, const Value& word, const Value& position) {
  switch (type) {
    case DType::F16: return unpack_halves(word)[position];
    case DType::BF16:
      return bitcast(kF32, select(equal(position, 0), word << 16, word & 0xFFFF0000));
    case DType::I8: return bitcast(kI32, word << (24 - position * 8)) >> 24;
    case DType::U8: return bitcast(kI32, field_of(type, word, position));
    default: return bitcast(wide_type(type), word);
  }
}

Values unpack_all(DType type, const Values& words, u32 count) {
  Values values;
  for (u32 i = 0; i < count; ++i) {
    values.push_back(unpack(type, words[i / per_word(type)], i % per_word(type)));
  }
  return values;
}

Values pack_all(DType type, const Values& values) {
  const u32 count = values.size();
  Values words(ceil_div(count, per_word(type)), 0);
  for (u32 i = 0; i < count; ++i) {
    Value& word = words[i / per_word(type)];
    const u32 position = i % per_word(type);
    if (type == DType::F16) {
      if (position == 0) word = pack_halves(values[i], i + 1 < count ? values[i + 1] : 0.0F);
    } else if (type == DType::BF16) {
      word = word | (to_bf16(values[i]) << (16 * position));
    } else if (size_of(type) == 1) {
      word = word | ((bitcast(kU32, values[i]) & 0xFF) << (8 * position));
    } else {
      word = bitcast(kU32, values[i]);
    }
  }
  return words;
}

Value field_of(DType type, const Value& word, const Value& position) {
  const u32 bits = 8 * size_of(type);
  return (word >> (position * bits)) & (0xFFFFFFFF >> (32 - bits));
}

Value funnel(const Value& low, const Value& high, const Value& shift) {
  return (low >> shift) | ((high << 1) << (31 - shift));  // One shift of 32 bits is undefined.
}

Value gather(DType type, const std::vector<Field>& fields) {
  const u32 per = per_word(type);
  const u32 bits = 32 / per;
  const Field& first = fields.front();
  bool in_place = fields.size() == per && first.index % per == 0;
  Value word = 0;
  for (u32 i = 0; i < fields.size(); ++i) {
    const auto& [words, index] = fields[i];
    in_place = in_place && &words == &first.words && index == first.index + i;
    word = word | (field_of(type, words[index / per], index % per) << (i * bits));
  }
  return in_place ? first.words[first.index / per] : word;
}

Registers::Registers(std::string_view name, const Values& initial) {
  for (const Value& value : initial) variables_.emplace_back(name, value);
}

Values Registers::snapshot() const {
  Values values;
  for (const Var& variable : variables_) values.push_back(let("carried", variable));
  return values;
}

void carry(std::optional<Registers>& registers, std::string_view name, const Values& values) {
  if (registers) {
    registers->set(values);
  } else {
    registers.emplace(name, values);
  }
}

void Registers::set(const Values& values) const {
  for (size_t i = 0; i < values.size(); ++i) variables_[i].set(values[i]);
}

}  // namespace anygemm
