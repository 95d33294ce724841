#pragma once

#include "kernels/spec.h"

namespace anygemm {

/// The time, in microseconds, that a model of the device predicts for one call.
double predict(const Problem& problem, const DeviceCaps& caps, const GemmKernel& kernel,
               u32 splits);

}  // namespace anygemm
