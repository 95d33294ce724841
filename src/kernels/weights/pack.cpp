#include "kernels/weights/pack.h"

#include "kernels/operands/strided.h"
#include "kernels/weights/layout.h"

namespace anygemm {

using namespace shader;

Kernel generate(const PackKernel& kernel) {
  constexpr Extent kTile = PackKernel::kTile;
  const DType type = kernel.source.type;
  return build(kTile.k / kBlock.depth * kCellsInBlock, [&] {
    const Tile tile = claim_tile({.n = param(Param::N), .k = param(Param::K)},
                                 {.tile = kTile, .batched = true, .split = true});
    const Value cell = invocation_index();
    const Corner corner{let("n", tile.column + cell % 32 / 4 * kCell.outer),
                        let("k", tile.k_begin + cell / 32 * 32 + cell % 4 * kCell.depth)};
    const Value k_blocks = let("k_blocks", (tile.sizes.k + 31) / kBlock.depth);
    return_if(k_blocks * kBlock.depth <= corner.k);
    const auto source = open_strided(kernel.source, {.port = Port::B,
                                                     .origin = tile.origin(Port::B),
                                                     .outer_size = tile.sizes.n,
                                                     .k_size = tile.sizes.k,
                                                     .patch = kCell});
    const Patch patch = source->decode(source->fetch(corner), corner, type).with_lines_along_k();
    const Array packed = Array::output("packed", static_cast<u32>(Port::Out), word_vector(4));
    Value at = let("cell", tile.origin(Port::Out) + vectors_to_row(type, k_blocks, corner.outer) +
                               vectors_to_depth(type, corner.k));
    for (u32 row = 0; row < kCell.outer; ++row) {
      for (auto word = patch.lines[row].begin(); word != patch.lines[row].end(); word += 4) {
        packed.store(at,
                     select(corner.outer + row < tile.sizes.n,
                            make(word_vector(4), Values(word, word + 4)), zero(word_vector(4))));
        at = at + kCellsInBlock;
      }
    }
  });
}

}  // namespace anygemm
