#pragma once

#include <string>

#include "plan/staging.h"

namespace anygemm {

/// Why this kernel cannot be built or run on the device; empty if it can.
std::string objection_to(const GemmKernel& kernel, const DeviceCaps& caps);
/// The same for a tactic's copies and splits.
std::string objection_to(const Staging& staging, const Tactic& tactic, const DeviceCaps& caps);

}  // namespace anygemm
