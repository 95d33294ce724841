#pragma once

#include <vector>

#include "kernels/spec.h"

namespace anygemm {

/// The tactics of a route that are worth costing, without splits. Some may be illegal here.
std::vector<Tactic> candidates(Route route, const MatrixUnit& unit, const DeviceCaps& caps);

}  // namespace anygemm
