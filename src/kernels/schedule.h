// The tile scheduler: which part of the problem a workgroup computes.
#pragma once

#include "kernels/params.h"

namespace anygemm {

/// The problem's sizes as a kernel sees them: parameters, or constants for packed weights.
struct Sizes {
  shader::Value m = param(Param::M);
  shader::Value n;
  shader::Value k;
};

inline Sizes live_sizes() { return {.n = param(Param::N), .k = param(Param::K)}; }

struct Tile {
  Sizes sizes;
  shader::Value row;
  shader::Value column;
  shader::Value k_begin;
  shader::Value k_end;
  shader::Value split;
  bool batched = false;
  shader::Value outer_batch;
  shader::Value inner_batch;
  // In a grouped product, what the tile's expert makes of these two.
  std::optional<shader::Value> weights;
  std::optional<shader::Value> alpha;

  /// Where this tile's matrix starts in a port's binding.
  shader::Value origin(Port port) const;
};

struct Grid {
  Extent tile;
  bool batched = false;
  bool split = false;
  bool one_tile_high = false;
};

/// The workgroup's index in the whole grid.
shader::Value group_index();

/// Gives this workgroup its tile.
Tile claim_tile(const Sizes& sizes, const Grid& grid);

}  // namespace anygemm
