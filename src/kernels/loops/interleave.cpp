#include "kernels/loops/interleave.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace anygemm {

using namespace shader;

namespace {

/// Moves bit `from` of a value to bit `to`, for each pair, with one mask for each distance.
Value move_bits(const Value& value, const std::vector<std::pair<int, int>>& moves) {
  std::map<int, u32> masks;
  for (const auto& [from, to] : moves) masks[to - from] |= 1U << from;
  Value result = 0;
  for (const auto& [distance, mask] : masks) {
    result = result + (distance >= 0 ? (value & mask) << distance : (value & mask) >> -distance);
  }
  return result;
}

}  // namespace

Interleave::Interleave(u32 size) : position_bit_(log2_of(size)) {
  std::iota(position_bit_.begin(), position_bit_.end(), 0);
}

Interleave::Interleave(const LaneAxis& axis, u32 run) {
  // From an index's low bits to its high ones: the element, the matrix, the lane.
  const u32 bits = axis.lane_bit.size();
  for (u32 bit = 0; bit < bits; ++bit) {
    if (axis.lane_bit[bit] == LaneAxis::kFromElement) position_bit_.push_back(bit);
  }
  for (u32 bit = bits; span() < run; ++bit) position_bit_.push_back(bit);
  run_ = span();
  for (u32 bit = 0; bit < bits; ++bit) {
    if (axis.lane_bit[bit] != LaneAxis::kFromElement) position_bit_.push_back(bit);
  }
}

Value Interleave::lane_start(const LaneAxis& axis, const Value& lane) const {
  std::vector<std::pair<int, int>> moves;
  for (u32 bit = 0; bit < axis.lane_bit.size(); ++bit) {
    if (axis.lane_bit[bit] == LaneAxis::kFromElement) continue;
    moves.emplace_back(axis.lane_bit[bit], log2_of(index_at(1U << bit)));
  }
  return move_bits(lane, moves);
}

u32 Interleave::element_index(const LaneAxis& axis, u32 matrix, u32 element) const {
  return index_at((matrix << axis.lane_bit.size()) + axis.element[element]);
}

Value Interleave::position(const Value& index) const { return permuted(index, true); }
Value Interleave::index(const Value& position) const { return permuted(position, false); }

Value Interleave::permuted(const Value& value, bool to_position) const {
  if (std::ranges::is_sorted(position_bit_)) return value;
  std::vector<std::pair<int, int>> moves;
  for (u32 bit = 0; bit < position_bit_.size(); ++bit) {
    auto& [from, to] = moves.emplace_back(bit, position_bit_[bit]);
    if (!to_position) std::swap(from, to);
  }
  return (value & ~(span() - 1)) + move_bits(value, moves);
}

}  // namespace anygemm
