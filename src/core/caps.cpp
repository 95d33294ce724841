#include "core/caps.h"

#include <algorithm>
#include <cstdlib>

namespace anygemm {

namespace {

bool is_usable(const MatrixUnit& unit) {
  if (unit.input == DType::I8) return unit.sum == DType::I32;
  return unit.sum == DType::F16 ? unit.input == DType::F16
                                : is_float(unit.input) && unit.sum == DType::F32;
}

std::pair<int, int> awkwardness(const Extent& shape) {
  return {std::abs(static_cast<int>(shape.m * shape.n) - 256), -static_cast<int>(shape.k)};
}

}  // namespace

MatrixUnit transposed(const MatrixUnit& unit) {
  const auto turned = [](const std::optional<LaneMap>& map) {
    return LaneMap{map.value().column, map.value().row};
  };
  return {.shape = {unit.shape.n, unit.shape.m, unit.shape.k},
          .input = unit.input,
          .sum = unit.sum,
          .a_lanes = turned(unit.b_lanes),
          .b_lanes = turned(unit.a_lanes),
          .sum_lanes = turned(unit.sum_lanes),
          .transposed = !unit.transposed};
}

std::vector<MatrixUnit> preferred_units(const std::vector<MatrixUnit>& listed) {
  std::vector<MatrixUnit> units;
  for (const MatrixUnit& unit : listed) {
    if (!is_usable(unit)) continue;
    const auto rival = std::ranges::find_if(units, [&](const MatrixUnit& other) {
      return other.input == unit.input && other.sum == unit.sum;
    });
    if (rival == units.end()) {
      units.push_back(unit);
    } else if (awkwardness(unit.shape) < awkwardness(rival->shape)) {
      *rival = unit;
    }
  }
  return units;
}

}  // namespace anygemm
