#include "kernels/generate.h"

#include "kernels/loops/loops.h"
#include "kernels/probe.h"
#include "kernels/weights/pack.h"

namespace anygemm {

using namespace shader;

namespace {

Sizes live_sizes() { return {.n = param(Param::N), .k = param(Param::K)}; }

Kernel generate(const GemmKernel& kernel) {
  return build(kernel.invocations(), [&] {
    const auto* weights = std::get_if<WeightFormat>(&kernel.b);
    const Sizes sizes = weights ? Sizes{.n = weights->n, .k = weights->k} : live_sizes();
    const Tile tile =
        claim_tile(sizes, {kernel.tactic.group_tile(), kernel.batched, kernel.epilogue.partial, kernel.max_rows > 0});
    loop_of(kernel.tactic).run(kernel, tile, Epilogue(kernel.epilogue, tile));
  });
}

Kernel generate(const ReduceKernel& kernel) {
  constexpr u32 kQuads = ReduceKernel::kTile.n / 4;
  return build(ReduceKernel::kTile.m * kQuads, [&] {
    const Tile tile = claim_tile(live_sizes(), {ReduceKernel::kTile, kernel.batched});
    const Value row = let("row", invocation_index() / kQuads);
    const Value column = let("column", invocation_index() % kQuads * 4);
    return_if(tile.sizes.m <= tile.row + row);
    return_if(tile.sizes.n <= tile.column + column);

    const Registers sums("sum", Values(4, 0.0F));
    if (kernel.has_sums) {
      loop("split", 0, param(Param::Splits), 1, [&](const Value& split) {
        const ResultMatrix partial({DType::F32, Access::Quads}, Port::A,
                                   tile.origin(Port::A) + split * param(Param::SplitStride), false);
        Values terms = partial.load(tile.row + row, tile.column + column);
        for (u32 i = 0; i < terms.size(); ++i) terms[i] = sums.get()[i] + terms[i];
        sums.set(terms);
      });
    }
    Epilogue(kernel.epilogue, tile).store(row, column, sums.get());
  });
}

}  // namespace

Kernel generate_kernel(const KernelSpec& spec) {
  return std::visit([](const auto& kernel) { return generate(kernel); }, spec);
}

}  // namespace anygemm
