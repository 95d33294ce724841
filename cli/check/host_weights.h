// Each scheme's weights on the host. Written apart from the packers, to check them.
#pragma once

#include "check/host_matrix.h"

namespace check {

/// A value, and the size of the terms that it was worked out from, which bounds its rounding.
struct Number {
  double value = 0;
  double size = 0;
};

class HostWeights {
 public:
  /// With random values. `margin` is as for HostMatrix.
  HostWeights(const ag_weights_desc& desc, uint64_t margin, Random& random);

  HostMatrix values;
  HostMatrix scales;
  HostMatrix zero_points;

  /// W[n, k] of one of the matrices.
  Number at(const Index& index) const;

 private:
  void tame_blocks(Random& random);
  Number in_block(const Index& index) const;

  ag_weights_desc desc_;
};

}  // namespace check
