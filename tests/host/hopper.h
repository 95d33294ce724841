#pragma once

#include "core/caps.h"

namespace anygemm {

/// An H100's limits, with the lane maps of its mma.sync instructions.
inline DeviceCaps hopper() {
  constexpr int kOwn = LaneAxis::kFromElement;
  const LaneMap pairs{{{2, 3, 4, kOwn}, {0, 0, 8, 8, 0, 0, 8, 8}},
                      {{kOwn, 0, 1, kOwn}, {0, 1, 0, 1, 8, 9, 8, 9}}};
  const LaneMap b_pairs{{{kOwn, 0, 1, kOwn}, {0, 1, 8, 9, 0, 1, 8, 9}},
                        {{2, 3, 4, kOwn}, {0, 0, 0, 0, 8, 8, 8, 8}}};
  LaneMap a_quads{{pairs.row.lane_bit}, {{kOwn, kOwn, 0, 1, kOwn}}};
  LaneMap b_quads{a_quads.column, a_quads.row};
  for (u32 i = 0; i < 16; ++i) {
    a_quads.row.element.push_back(i / 4 % 2 * 8);
    a_quads.column.element.push_back(i / 8 * 16 + i % 4);
    b_quads.row.element.push_back(i / 4 % 2 * 16 + i % 4);
    b_quads.column.element.push_back(i / 8 * 8);
  }
  return {.name = "hopper-with-lane-maps",
          .kind = DeviceKind::Discrete,
          .cores = 132,
          .max_invocations = 1024,
          .max_shared_bytes = 49152,
          .max_bindings = 8,
          .max_binding_bytes = 0xFFFFFFFF,
          .float16 = true,
          .storage16 = true,
          .integer_dot = true,
          .weight_addresses = true,
          .operand_addresses = true,
          .matrix_units = {{{16, 16, 16}, DType::F16, DType::F32, pairs, b_pairs, pairs},
                           {{16, 16, 16}, DType::BF16, DType::F32, pairs, b_pairs, pairs},
                           {{16, 16, 32}, DType::I8, DType::I32, a_quads, b_quads, pairs}},
          .calibrated = true};
}

}  // namespace anygemm
