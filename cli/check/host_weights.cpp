#include "check/host_weights.h"

#include <array>
#include <cmath>
#include <map>

#include "check/numbers.h"

namespace check {
namespace {

struct Block {
  uint64_t values;
  uint64_t bytes;
  std::vector<uint64_t> halves;  ///< Where its fp16 factors lie.
};

const Block& block_of(ag_scheme scheme) {
  static const std::map<ag_scheme, Block> blocks{
      {AG_Q4_0, {32, 18, {0}}},      {AG_Q8_0, {32, 34, {0}}},      {AG_MXFP4, {32, 17, {}}},
      {AG_Q4_K, {256, 144, {0, 2}}}, {AG_Q5_K, {256, 176, {0, 2}}}, {AG_Q6_K, {256, 210, {208}}}};
  return blocks.at(scheme);
}

int nibble(double byte, bool high) { return static_cast<int>(byte) >> (high ? 4 : 0) & 15; }

Number exactly(double value) { return {value, std::abs(value)}; }

}  // namespace

HostWeights::HostWeights(const ag_weights_desc& desc, uint64_t margin, Random& random)
    : desc_(desc) {
  ag_weights_desc dense = desc;
  const ag_weights_shapes shapes = ag::describe(dense);
  const auto make = [&](const ag_matrix& layout, const ag_shape& shape, double size) {
    if (layout.type == AG_NONE) return HostMatrix();
    HostMatrix matrix(layout, shape.rows, shape.columns, {desc.count}, margin);
    matrix.fill(random, size);
    return matrix;
  };
  values = make(desc.values, shapes.values, 1);
  scales = make(desc.scales, shapes.scales, 1.0 / 64);
  zero_points = make(desc.zero_points, shapes.zero_points, 12);
  if (desc.scheme >= AG_Q4_0) tame_blocks(random);
}

/// Any bytes will do for a block, but for its floats.
void HostWeights::tame_blocks(Random& random) {
  const Block& block = block_of(desc_.scheme);
  for (uint64_t position = 0; position < values.size(); position += block.bytes) {
    const Index start = values.index_at(position);
    if (desc_.scheme == AG_MXFP4) values.set(start, static_cast<double>(random.between(122, 124)));
    for (const uint64_t offset : block.halves) {
      std::array<std::byte, 2> half{};
      encode(AG_F16, random.term() / static_cast<double>(8 * block.values), half.data());
      for (uint64_t i = 0; i < 2; ++i) {
        values.set({start.batch, start.row, start.column + offset + i},
                   static_cast<double>(half[i]));
      }
    }
  }
}

Number HostWeights::at(const Index& index) const {
  const auto [batch, n, k] = index;
  const auto code = [&](bool high) { return nibble(values.get({batch, n, k / 2}), high); };
  switch (desc_.scheme) {
    case AG_PLAIN: return exactly(values.get(index));
    case AG_Q8CSW: return exactly(values.get(index) * scales.get({batch, 0, n}));
    case AG_QCS4W: return exactly((code(k % 2 == 0) - 8) * scales.get({batch, 0, n}));
    case AG_Q4GSW:
      return exactly((code(k % 2 == 1) - 8) * scales.get({batch, k / desc_.group_size, n}));
    case AG_NBITS4:
    case AG_NBITS8: {
      const bool narrow = desc_.scheme == AG_NBITS4;
      const uint64_t block = k / desc_.group_size;
      double zero = narrow ? 8 : 128;
      if (narrow && desc_.zero_points.type == AG_U8) {
        zero = nibble(zero_points.get({batch, n, block / 2}), block % 2 == 1);
      } else if (desc_.zero_points.type != AG_NONE) {
        zero = zero_points.get({batch, n, block});
      }
      const double scale = scales.get({batch, n, block});
      const double value = ((narrow ? code(k % 2 == 1) : values.get(index)) - zero) * scale;
      return {value, std::abs(value) + std::abs(scale)};
    }
    default: return in_block(index);
  }
}

Number HostWeights::in_block(const Index& index) const {
  const Block& block = block_of(desc_.scheme);
  const uint64_t i = index.column % block.values;
  const auto byte = [&](uint64_t offset) {
    return static_cast<int>(
        values.get({index.batch, index.row, index.column / block.values * block.bytes + offset}));
  };
  const auto half = [&](uint64_t offset) {
    const std::array bytes{static_cast<std::byte>(byte(offset)),
                           static_cast<std::byte>(byte(offset + 1))};
    return decode(AG_F16, bytes.data());
  };
  switch (desc_.scheme) {
    case AG_Q4_0: return exactly(half(0) * (nibble(byte(2 + i % 16), i >= 16) - 8));
    case AG_Q8_0: return exactly(half(0) * static_cast<int8_t>(byte(2 + i)));
    case AG_MXFP4: {
      constexpr std::array kSizes{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
      const int code = nibble(byte(1 + i % 16), i >= 16);
      return exactly(std::ldexp(code < 8 ? kSizes[code] : -kSizes[code - 8], byte(0) - 127));
    }
    case AG_Q6_K: {
      const uint64_t quarter = i % 128 / 32;
      const int low = nibble(byte(i / 128 * 64 + quarter % 2 * 32 + i % 32), quarter >= 2);
      const int high = byte(128 + i / 128 * 32 + i % 32) >> (2 * quarter) & 3;
      return exactly(half(208) * static_cast<int8_t>(byte(192 + i / 16)) * (low + 16 * high - 32));
    }
    default: {
      const uint64_t j = i / 32;
      const auto s = [&](uint64_t at) { return byte(4 + at); };
      const int scale = j < 4 ? s(j) % 64 : nibble(s(j + 4), false) + 16 * (s(j - 4) / 64);
      const int minimum = j < 4 ? s(j + 4) % 64 : nibble(s(j + 4), true) + 16 * (s(j) / 64);
      const bool wide = desc_.scheme == AG_Q5_K;
      int code = nibble(byte((wide ? 48 : 16) + j / 2 * 32 + i % 32), j % 2 == 1);
      if (wide) code += 16 * (byte(16 + i % 32) >> j & 1);
      const double scaled = half(0) * scale * code;
      const double offset = half(2) * minimum;
      return {scaled - offset, 2 * (std::abs(scaled) + std::abs(offset))};
    }
  }
}

}  // namespace check
