#pragma once

#include <functional>

#include "kernels/operands/operand.h"

namespace anygemm {

/// Brings one step of an operand's tile from memory to shared memory, by way of registers. The
/// whole workgroup shares the work, and the loads for a step are in flight during the one before.
class Stager {
 public:
  /// Writes a decoded patch, whose corner is relative to the step's tile, to shared memory.
  using Writer = std::function<void(const Corner&, const Patch&)>;

  /// Fetches the tile's first step. Patches are at least `min_depth` deep.
  Stager(const GemmKernel& kernel, const Tile& tile, Port port, u32 min_depth);

  /// Hands over the step at `k`, which must be the one last fetched, and fetches the next.
  void advance(const shader::Value& k, const Writer& write) const;

 private:
  struct Share {
    Corner corner;
    shader::Value active;
    Registers fetched;
  };

  Corner absolute(const Corner& corner, const shader::Value& k) const {
    return {first_outer_ + corner.outer, corner.k, k};
  }

  u32 step_;
  shader::Value first_outer_;
  std::unique_ptr<Operand> operand_;
  std::vector<Share> shares_;  ///< This invocation's patches.
};

}  // namespace anygemm
