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

Interleave::Interleave(u32 size) : size_(size), position_bit_(log2_of(size)) {
  std::iota(position_bit_.begin(), position_bit_.end(), 0);
}

Interleave::Interleave(const LaneAxis& axis, u32 run)
    : axis_(axis), size_(1U << axis.lane_bit.size()) {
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

u32 Interleave::index_at(u32 position) const {
  u32 index = 0;
  for (u32 bit = 0; bit < position_bit_.size(); ++bit) {
    index |= (position >> position_bit_[bit] & 1) << bit;
  }
  return index;
}

Value Interleave::run_start(const Value& lane) const {
  std::vector<std::pair<int, int>> moves;
  for (u32 bit = log2_of(run_); bit < position_bit_.size(); ++bit) {
    moves.emplace_back(axis_.lane_bit[position_bit_[bit]], bit);
  }
  return move_bits(lane, moves);
}

u32 Interleave::index_in_run(u32 matrix, u32 element) const {
  return index_at(matrix * size_ + axis_.element[element]);
}

Value Interleave::position(const Value& index) const {
  if (std::ranges::is_sorted(position_bit_)) return index;
  std::vector<std::pair<int, int>> moves;
  for (u32 bit = 0; bit < position_bit_.size(); ++bit) moves.emplace_back(bit, position_bit_[bit]);
  return (index & ~(span() - 1)) + move_bits(index, moves);
}

}  // namespace anygemm
