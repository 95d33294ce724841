#include "kernels/epilogue.h"
#include "kernels/passes/passes.h"

namespace anygemm {

using namespace shader;

Kernel generate(const ReduceKernel& kernel) {
  constexpr u32 kQuads = ReduceKernel::kTile.n / 4;
  return build(ReduceKernel::kTile.m * kQuads, [&] {
    const Tile tile = claim_tile(live_sizes(), {ReduceKernel::kTile, kernel.batched});
    const Value row = let("row", invocation_index() / kQuads);
    const Value column = let("column", invocation_index() % kQuads * 4);
    return_if(tile.sizes.m <= tile.row + row);
    return_if(tile.sizes.n <= tile.column + column);

    const Epilogue epilogue(kernel.epilogue, tile);
    const Columns columns = epilogue.columns(column, 4);
    const Registers sums("sum", Values(4, zero(wide_type(kernel.sums))));
    if (kernel.has_sums) {
      loop("split", 0, param(Param::Splits), 1, [&](const Value& split) {
        const ResultMatrix partial({kernel.sums, Access::Quads}, Port::A,
                                   tile.origin(Port::A) + split * param(Param::SplitStride));
        Values terms = partial.load(tile.row + row, tile.column + column);
        for (u32 i = 0; i < terms.size(); ++i) terms[i] = sums.get()[i] + terms[i];
        sums.set(terms);
      });
    }
    epilogue.store(row, columns, sums.get());
  });
}

}  // namespace anygemm
