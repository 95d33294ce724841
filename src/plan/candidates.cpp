#include "plan/candidates.h"

namespace anygemm {

std::vector<Tactic> candidates(Route route, const MatrixUnit& unit, const DeviceCaps&) {
  const Extent s = unit.shape;
  if (route == Route::Matrix) {
    return {{route, {s.m * 2, s.n * 2, 32}, {2, 2, 1}, Staged::Both},
            {route, {s.m * 2, 32, 32}, {2, 2, 1}, Staged::A, 2},
            {route, {s.m, 32, 32}, {1, 1, 4}, Staged::A, 2},
            {route, {s.m, 32, 32}, {1, 1, 8}, Staged::None, 2}};
  }
  if (route == Route::Tiled) {
    return {{route, {4, 4, 8}, {8, 16, 1}, Staged::Both}, {route, {4, 4, 8}, {4, 16, 1}}};
  }
  return {{route, {1, 4, 16}, {1, 4, 32}}, {route, {4, 4, 8}, {1, 8, 16}}};
}

}  // namespace anygemm
