// The two ways in which an operand reaches the matrix units.
#pragma once

#include "kernels/loops/interleave.h"
#include "kernels/operands/operand.h"

namespace anygemm {

/// One operand's part in the matrix loop.
struct FeedLayout {
  Port port;
  bool staged;
  shader::Type fragment;  ///< The matrix type that the unit takes.
  u32 fragment_outer;     ///< Its size along m or n.
  u32 worker_outer;
  u32 group_outer;
  Interleave outer;
  Interleave depth;
  u32 pitch = 0;        ///< Words from one line of a stage to the next.
  u32 stage_words = 0;  ///< The size of one of its two stages.
};

FeedLayout layout_of(const GemmKernel& kernel, Port port);

/// A worker's place in the workgroup's tile.
struct FeedOrigin {
  shader::Value outer;
  shader::Value k;
};

/// A point in the unrolled body of the loop.
struct Slice {
  shader::Value k;  ///< Where the workgroup's step starts.
  u32 slot;         ///< Which of the prefetched steps this is.
  u32 index;        ///< Which matrix along k, within the worker's tile.
};

class Feed {
 public:
  virtual ~Feed() = default;

  /// The worker's matrices along m or n.
  virtual shader::Values fragments(const Slice& slice) = 0;
  /// The slice has been multiplied, so its registers are free.
  virtual void release(const Slice& /*slice*/) {}
  /// Before a barrier: the step at `k` must be ready after it.
  virtual void publish(const shader::Value& /*k*/) {}
  /// After that barrier.
  virtual void turn() {}
};

/// Through double-buffered shared memory, from word `start`. It works on any device.
std::unique_ptr<Feed> open_staged_feed(const GemmKernel& kernel, const Tile& tile,
                                       const FeedLayout& layout, const FeedOrigin& origin,
                                       const shader::Array& shared, u32 start);

/// From memory straight into each lane's elements. It needs the device's lane maps.
std::unique_ptr<Feed> open_direct_feed(const GemmKernel& kernel, const Tile& tile,
                                       const FeedLayout& layout, const FeedOrigin& origin);

}  // namespace anygemm
