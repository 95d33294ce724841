#pragma once

#include <string>

#include "kernels/spec.h"

namespace anygemm {

/// Why this kernel cannot be built or run on the device; empty if it can.
std::string objection_to(const GemmKernel& kernel, const DeviceCaps& caps);

}  // namespace anygemm
