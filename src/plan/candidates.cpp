#include "plan/candidates.h"

#include "kernels/loops/interleave.h"
#include "kernels/weights/layout.h"

namespace anygemm {

Extent smallest_matrix_tile(const MatrixUnit& unit, Staged staged) {
  if (staged == Staged::Both || !unit.b_lanes) return unit.shape;
  return {unit.shape.m, Interleave(unit.b_lanes->column, kCell.outer).span(),
          Interleave(unit.b_lanes->row, kCell.depth).span()};
}

std::vector<Tactic> candidates(Route route, const MatrixUnit& unit, const DeviceCaps&) {
  const Extent s = unit.shape;
  if (route == Route::Matrix) {
    return {{route, {s.m * 2, s.n * 2, 32}, {2, 2, 1}, Staged::Both},
            {route, {s.m * 2, s.n == 8 ? 8U : 32, 64}, {2, 2, 1}, Staged::A, 1},
            {route, {s.m, s.n == 8 ? 8U : 32, 64}, {1, 1, 2}, Staged::None, 1}};
  }
  if (route == Route::Tiled) {
    return {{route, {4, 4, 8}, {8, 16, 1}, Staged::Both}, {route, {4, 4, 8}, {4, 16, 1}}};
  }
  return {{route, {1, 4, 16}, {1, 4, 32}}, {route, {4, 4, 8}, {1, 8, 16}}};
}

}  // namespace anygemm
