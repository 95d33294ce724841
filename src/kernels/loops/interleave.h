#pragma once

#include "core/caps.h"
#include "shader/value.h"

namespace anygemm {

/// A reordering of one axis that lets lanes fill matrices from contiguous memory.
///
/// A lane's elements of one matrix are scattered along each axis. But a product does not care in
/// which order k is summed, if A and B agree, nor in which order columns are computed, if the
/// epilogue knows. So each lane takes one run of consecutive indices and deals it out to its own
/// elements of several matrices. No weight then needs shared memory or a device-specific layout.
class Interleave {
 public:
  /// No reordering, for matrices `size` long.
  explicit Interleave(u32 size);
  /// Lanes take runs of `run` indices, or of as many as they hold of one matrix if that is more.
  Interleave(const LaneAxis& axis, u32 run);

  u32 run() const { return run_; }
  /// The indices that all lanes' runs cover together.
  u32 span() const { return 1U << position_bit_.size(); }

  /// Where an index goes, if the matrices are laid end to end.
  shader::Value position(const shader::Value& index) const;
  /// The index that goes to a position.
  shader::Value index(const shader::Value& position) const;
  u32 index_at(u32 position) const { return index(position).known().value(); }

  // The index of one of a lane's elements of one of the matrices is the sum of these two.
  shader::Value lane_start(const LaneAxis& axis, const shader::Value& lane) const;
  u32 element_index(const LaneAxis& axis, u32 matrix, u32 element) const;

  bool operator==(const Interleave& other) const { return position_bit_ == other.position_bit_; }

 private:
  shader::Value permuted(const shader::Value& value, bool to_position) const;

  u32 run_ = 1;
  std::vector<u32> position_bit_;  ///< For each bit of an index within a span.
};

}  // namespace anygemm
