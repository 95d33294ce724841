#include "kernels/passes/packed_block.h"
#include "kernels/passes/passes.h"
#include "kernels/weights/layout.h"

namespace anygemm {

using namespace shader;

Kernel generate(const PackFloatsKernel& kernel) {
  constexpr Extent kTile = PackFloatsKernel::kTile;
  constexpr u32 kCellsDeep = kBlock.depth / kCell.depth;
  return build(kTile.k / kBlock.depth * kCellsInBlock, [&] {
    const Tile tile = claim_tile(
        live_sizes(), {.tile = kTile, .batched = true, .split = true, .one_tile_high = true});
    const PackedBlock rows(tile, kernel.gated);
    const Layout<Value> layout({kernel.source.type}, rows.rows(), tile.sizes.k);
    const Value block = invocation_index() / kCellsInBlock;
    const Value cell = invocation_index() % kCellsInBlock;
    const Corner corner{
        let("n", rows.first_row() + cell / kCellsDeep * kCell.outer),
        let("k", tile.k_begin + block * kBlock.depth + cell % kCellsDeep * kCell.depth)};
    return_if(layout.padded_k() <= corner.k);
    if (kernel.gated) return_if(layout.padded_n() <= corner.outer);

    const Patch patch = rows.read(kernel.source, corner);
    const Array packed = Array::output("packed", static_cast<u32>(Port::Out), word_vector(4));
    const u32 planes = layout.row_words();
    Value at = let("cell", tile.origin(Port::Out) + layout.to_row(corner.outer, planes) +
                               layout.to_depth(corner.k, planes));
    for (u32 row = 0; row < kCell.outer; ++row) {
      for (auto word = patch.lines[row].begin(); word != patch.lines[row].end(); word += 4) {
        packed.store(at,
                     select(corner.outer + row < rows.rows(),
                            make(word_vector(4), Values(word, word + 4)), zero(word_vector(4))));
        at = at + kCellsInBlock;
      }
    }
  });
}

}  // namespace anygemm
