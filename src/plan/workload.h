// What a kernel asks of the hardware, counted from its spec.
#pragma once

#include "kernels/spec.h"

namespace anygemm {

/// Counts are for one invocation in one step of the main loop, unless they say otherwise.
struct Workload {
  double products = 0;      ///< Multiply-adds on a matrix unit, in f16's terms.
  double instructions = 0;  ///< All others.
  double near_bytes = 0;    ///< Through shared memory or the first-level cache.
  double a_bytes = 0;       ///< In memory, for one element of each operand.
  double b_bytes = 0;
  double registers = 0;
  double shared_bytes = 0;  ///< For the workgroup.
  bool drains = false;      ///< Whether sums leave through shared memory.
};

Workload workload_of(const GemmKernel& kernel);

}  // namespace anygemm
