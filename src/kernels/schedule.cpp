#include "kernels/schedule.h"

#include "shader/builder.h"

namespace anygemm {

using namespace shader;

namespace {

// Tiles are walked down bands of this many rows, so that the workgroups that run together cover
// a squarish patch of the output and share their operands in the last-level cache.
constexpr u32 kBandRows = 2048;

}  // namespace

Value Tile::origin(Port port) const {
  if (port == Port::B && weights) return *weights;
  Value offset = param(port, Place::Offset);
  if (!batched) return offset;
  return offset + outer_batch * param(port, Place::OuterBatchStride) +
         inner_batch * param(port, Place::InnerBatchStride);
}

Value group_index() { return param(Param::FirstGroup) + workgroup_index(); }

Tile claim_tile(const Sizes& sizes, const Grid& grid) {
  const Value tiles_m =
      let("tiles_m", grid.one_tile_high ? 1 : (sizes.m + (grid.tile.m - 1)) / grid.tile.m);
  const Value tiles_n = let("tiles_n", (sizes.n + (grid.tile.n - 1)) / grid.tile.n);
  const Value tiles = let("tiles", tiles_m * tiles_n);
  const Value splits = grid.split ? param(Param::Splits) : 1;
  const Value group = let("group", group_index());

  const bool layered = grid.split || grid.batched;
  const Value layer = let("layer", layered ? group / tiles : 0);
  const Value index = let("tile", group - layer * tiles);

  const u32 band_tiles = ceil_div(kBandRows, grid.tile.m);
  const Value band_row =
      let("band_row", grid.one_tile_high ? 0 : index / (tiles_n * band_tiles) * band_tiles);
  const Value band_height = let("band_height", min(tiles_m - band_row, band_tiles));
  const Value in_band = let("in_band", index - band_row * tiles_n);

  Tile tile{.sizes = sizes,
            .row = let("tile_row", (band_row + in_band % band_height) * grid.tile.m),
            .column = let("tile_column", in_band / band_height * grid.tile.n),
            .k_begin = 0,
            .k_end = sizes.k,
            .split = let("split", grid.batched ? layer % splits : layer),
            .batched = grid.batched};
  if (grid.split) {
    tile.k_begin = let("k_begin", tile.split * param(Param::SplitDepth));
    tile.k_end = let("k_end", min(tile.k_begin + param(Param::SplitDepth), sizes.k));
  }
  if (grid.batched) {
    const Value batch = let("batch", layer / splits);
    tile.outer_batch = let("outer_batch", batch / param(Param::InnerBatches));
    tile.inner_batch = let("inner_batch", batch % param(Param::InnerBatches));
  }
  return tile;
}

}  // namespace anygemm
