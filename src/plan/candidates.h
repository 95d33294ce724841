#pragma once

#include <vector>

#include "kernels/spec.h"

namespace anygemm {

/// The tactics of a route that are worth costing, without splits. Some may be illegal here.
std::vector<Tactic> candidates(const Problem& problem, Route route, const MatrixUnit& unit,
                               const DeviceCaps& caps);

/// Every matrix tile is a multiple of this.
Extent smallest_matrix_tile(const MatrixUnit& unit, Staged staged);

}  // namespace anygemm
