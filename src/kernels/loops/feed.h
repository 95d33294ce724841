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
  u32 lead = 1;   ///< A step's first matrices, which are loaded during the step before.
  u32 pitch = 0;  ///< Words from one line of a stage to the next.
  u32 stages = 2;
  u32 stage_words = 0;  ///< The size of one stage.

  u32 shared_words() const { return stages * stage_words; }
};

FeedLayout layout_of(const GemmKernel& kernel, Port port);

/// A worker's place in the workgroup's tile.
struct FeedOrigin {
  shader::Value outer;
  shader::Value k;
};

/// A feed looks one step ahead, and no further. NVIDIA's compiler waits for every outstanding load
/// whenever it waits for one from an earlier iteration, so a deeper pipeline only stalls more
/// often.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Starts the step at `k`.
  virtual void begin(const shader::Value& /*k*/) {}
  /// Sees to it that the step at `k` can start after the next barrier.
  virtual void prepare(const shader::Value& k) = 0;
  /// Follows that barrier.
  virtual void turn() {}
  /// The worker's matrices along m or n, for one matrix's depth of the current step.
  virtual shader::Values fragments(u32 slice) = 0;
};

/// Through shared memory, from word `start`. It works on any device.
std::unique_ptr<Feed> open_staged_feed(const GemmKernel& kernel, const Tile& tile,
                                       const FeedLayout& layout, const FeedOrigin& origin,
                                       const shader::Array& shared, u32 start);

/// From memory straight into each lane's elements. It needs the device's lane maps.
std::unique_ptr<Feed> open_direct_feed(const GemmKernel& kernel, const Tile& tile,
                                       const FeedLayout& layout, const FeedOrigin& origin);

}  // namespace anygemm
