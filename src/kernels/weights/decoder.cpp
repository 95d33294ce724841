#include "kernels/weights/decoder.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace anygemm {

using namespace shader;

namespace {

constexpr Type kF32x2{Scalar::F32, 2};
constexpr u32 kBothHalves = 0x00010001;

// No integer is ever converted. Bits ORed into the fp16 number 1024, whose last place is worth 1,
// make it 1024 + code. Four places higher, the same goes for 64.
// These are opaque in use, since an instruction that masks and ORs has room for one constant.
constexpr u32 k1024 = 0x6400 * kBothHalves;
constexpr u32 k64 = 0x5400 * kBothHalves;

Value halves(Type pair, const Value& word) {
  return pair == kF16x2 ? bitcast(pair, word) : unpack_halves(word);
}

/// Shifts a word so that bit `from` becomes bit `to`.
Value moved(const Value& word, u32 from, u32 to) {
  return from > to ? word >> (from - to) : word << (to - from);
}

/// 1024 plus each of two bytes, taken as unsigned once `flip` has been XORed in.
Value byte_pair(Type pair, const Value& word, u32 first, u32 flip) {
  const Value spread = first == 0 ? (word & 0xFF) | ((word << 8) & 0xFF0000)
                                  : ((word >> 16) & 0xFF) | ((word >> 8) & 0xFF0000);
  return halves(pair, spread ^ opaque(k1024 | flip * kBothHalves));
}

/// Twice the E2M1 floats whose nibbles start at `position` in each half. Taken as normal numbers
/// they read 2, 3, 4, 6, 8 and so on, and a line through the first three brings those to 0, 2, 4.
Value fp4_pair(Type pair, const Value& word, u32 position) {
  const auto field = [&](u32 mask, u32 lowest_bit, u32 number) {
    const Value placed = moved(word, position + lowest_bit, std::countr_zero(mask));
    return halves(pair, (placed & mask * kBothHalves) | opaque(number * kBothHalves));
  };
  const Value normal = let("normal", field(0x0E00, 0, 0x4000));
  const Value signed_half = field(0x8000, 3, 0x3800);
  return min(normal, fma(normal, cast(pair, 2.0F), cast(pair, -4.0F))) * signed_half;
}

Value to_word(DType type, Value pair) {
  if (type == DType::BF16) {
    // NVIDIA's conversion truncates. Beside 2^16 times itself, a number is rounded to 8 bits.
    const Value sum = precisely("sum", fma(pair, cast(kF32x2, 0x1p16F), pair));
    pair = precisely("rounded", fma(pair, cast(kF32x2, -0x1p16F), sum));
  }
  return bitcast(kU32, cast({native_scalar(type), 2}, pair));
}

}  // namespace

Decoder::Decoder(const Cells& cells, const Quantization& format, DType type, bool whole)
    : cells_(cells),
      format_(format),
      type_(type),
      whole_(whole),
      run_(std::gcd(format.group(), kCell.depth)),
      pair_(type == DType::F16 && !whole ? kF16x2 : kF32x2),
      terms_(pair_) {
  for (const std::optional<Table>& table : format.tables) {
    if (table && is_float(table->type) && table->type != DType::F16) terms_ = kF32x2;
  }
}

Values Decoder::fetch(const Corner& corner) const {
  Values fetched = cells_.planes(corner, kCell.outer);
  if (type_ == DType::I8) return fetched;
  if (cells_.layout().high_bits() > 0) fetched.push_back(cells_.high_words(corner));
  if (whole_) fetched.push_back(cells_.channels(corner.outer));
  for (u32 k = 0; k < kCell.depth; k += run_) {
    for (const Term term : kTerms) {
      if (format_.table(term)) fetched.push_back(cells_.terms(term, corner, k));
    }
  }
  return fetched;
}

std::vector<Values> Decoder::decode(const Values& fetched) const {
  auto next = fetched.begin() + cells_.layout().row_words();
  const Values words = flatten({fetched.begin(), next});
  std::vector<Values> rows(kCell.outer);
  if (type_ == DType::I8) {
    for (u32 i = 0; i < 2 * kCell.outer; ++i) {
      rows[i / 2].push_back(format_.bits == 8
                                ? words[i]
                                : let("bytes", ((words[i / 2] << (4 - i % 2 * 4)) & 0xF0F0F0F0) ^
                                                   opaque(0x80808080)));
    }
    return rows;
  }

  const Values high = cells_.layout().high_bits() > 0 ? flatten({*next++}) : Values{};
  const std::optional<Value> channels = whole_ ? std::optional(*next++) : std::nullopt;
  std::vector<std::vector<Affine>> runs;
  while (runs.size() < kCell.depth / run_) runs.push_back(affines(next, channels));
  for (u32 row = 0; row < kCell.outer; ++row) {
    for (u32 k = 0; k < kCell.depth; k += 2) {
      const auto [pair, excess] = codes(words, high, row, k);
      const Value w =
          let("w", weights(pair, excess, runs[k / run_][row], runs[(k + 1) / run_][row]));
      if (type_ == DType::F32) {
        rows[row].insert(rows[row].end(), {bitcast(kU32, w[0]), bitcast(kU32, w[1])});
      } else {
        rows[row].push_back(to_word(type_, w));
      }
    }
  }
  return rows;
}

Values Decoder::widen(DType type, const Value& words) const {
  Values pairs;
  for (u32 i = 0; i < 2; ++i) {
    if (size_of(type) == 1) {
      const u32 flip = type == DType::I8 ? 0x80 : 0;
      pairs.push_back(
          precisely("steps", byte_pair(terms_, words, 2 * i, flip) - cast(terms_, 1024.0F + flip)));
    } else if (type == DType::F16) {
      pairs.push_back(halves(terms_, words[i]));
    } else {
      const Values values = unpack_all(type, flatten({words}), 4);
      pairs.push_back(make(terms_, {values[2 * i], values[2 * i + 1]}));
    }
  }
  return pairs;
}

std::vector<Decoder::Affine> Decoder::affines(Values::const_iterator& next,
                                              const std::optional<Value>& channels) const {
  std::map<Term, Values> terms;
  for (const Term term : kTerms) {
    if (const std::optional<Table>& table = format_.table(term)) {
      terms[term] = widen(table->type, *next++);
    }
  }
  std::vector<Affine> rows;
  for (u32 i = 0; i < 2; ++i) {
    const auto product = [&](Term first, Term second) {
      std::optional<Value> result;
      if (terms.contains(first)) result = terms[first][i];
      if (terms.contains(second)) result = *result * terms[second][i];
      if (channels) {
        const Value channel = widen(DType::F32, *channels)[i];
        result = result ? *result * channel : channel;
      }
      return result ? std::optional(let("factor", *result)) : result;
    };
    Value zero = cast(terms_, static_cast<float>(format_.centre));
    const std::optional<Value> scale = product(Term::Scale, Term::SuperScale);
    std::optional<Value> offset;
    if (terms.contains(Term::Min)) {
      offset = shader::zero(terms_) - *product(Term::Min, Term::SuperMin);
    }
    if (terms.contains(Term::Zero)) {
      // A whole zero point is subtracted exactly. The rest of any other joins the offset.
      const Value given = let("zero", terms[Term::Zero][i]);
      zero = given;
      if (is_float(format_.table(Term::Zero)->type)) {
        zero = let("whole", min(max(round(given), cast(terms_, 0.0F)), cast(terms_, 255.0F)));
        offset = (zero - given) * *scale;
      }
    }
    for (u32 half = 0; half < 2; ++half) {
      const auto pick = [&](const std::optional<Value>& pair) {
        return pair ? std::optional(let("term", cast({pair_.scalar}, (*pair)[half]))) : pair;
      };
      rows.push_back({*pick(zero), pick(scale), pick(offset)});
    }
  }
  return rows;
}

std::pair<Value, float> Decoder::codes(const Values& words, const Values& high, u32 row,
                                       u32 k) const {
  if (format_.bits == 8) return {byte_pair(pair_, words[2 * row + k / 4], k % 4, 0x80), 1024};
  const u32 position = nibble_of(k) * 4;
  if (format_.fp4) return {fp4_pair(pair_, words[row], position), 0};

  const u32 shift = position % 8;
  Value bits = ((words[row] >> (position - shift)) & (0xF * kBothHalves << shift)) |
               opaque(shift == 0 ? k1024 : k64);
  if (const u32 count = cells_.layout().high_bits(); count > 0) {
    const u32 from = high_bit_of(row, k, count);
    const u32 to = shift + 4;
    bits =
        bits | (moved(high[from / 32], from % 32, to) & (((1U << count) - 1) * kBothHalves << to));
  }
  return {halves(pair_, bits), shift == 0 ? 1024 : 64};
}

Value Decoder::weights(const Value& codes, float excess, const Affine& even,
                       const Affine& odd) const {
  const Value zero = make(pair_, {even.zero, odd.zero}) + cast(pair_, excess);
  const auto centred = [&] { return format_.fp4 ? codes : precisely("centred", codes - zero); };
  if (!even.scale) return centred();
  const Value scale = make(pair_, {*even.scale, *odd.scale});
  if (even.offset) return fma(centred(), scale, make(pair_, {*even.offset, *odd.offset}));
  // In f32, products of 16-bit numbers are exact, so one instruction can do the work of two.
  const bool exact = pair_ == kF32x2 && !whole_ && size_of(format_.table(Term::Scale)->type) == 2;
  return exact ? fma(codes, scale, shader::zero(pair_) - zero * scale) : centred() * scale;
}

}  // namespace anygemm
