// How rows find their experts in a grouped product.
#pragma once

#include "kernels/schedule.h"
#include "kernels/spec.h"

namespace anygemm {

/// The expert of a position that only pads a tile.
constexpr u32 kNoExpert = 0xFFFFFFFF;

/// What stands at one position, when rows are sorted by expert and each expert's start a new tile.
/// Port::Routes holds these as four words each.
struct SortedRow {
  explicit SortedRow(const shader::Value& position);

  shader::Value exists() const { return expert < kNoExpert; }

  shader::Value row;
  shader::Value slot;    ///< The matrix of the batch that it comes from.
  shader::Value expert;  ///< As local_expert() gives it.
};

/// An id's matrix in the bound weights. It is their count if the id names no expert at all, and
/// kNoExpert if it names one in another buffer.
shader::Value local_expert(const Routing& routing, const shader::Value& id);

/// Gives a tile its expert's weights, or ends the workgroup if it has no expert.
void route(Tile& tile, const Routing& routing, const WeightFormat& weights);

}  // namespace anygemm
