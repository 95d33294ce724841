#include "kernels/generate.h"

#include "kernels/loops/loops.h"
#include "kernels/passes/passes.h"
#include "kernels/probe.h"
#include "kernels/routing.h"

namespace anygemm {

using namespace shader;

namespace {

/// Constant weights fix two of them.
Sizes sizes_of(const GemmKernel& kernel) {
  const auto* packed = std::get_if<PackedSpec>(&kernel.b);
  if (packed == nullptr || packed->format.n == 0) return live_sizes();
  const WeightFormat& format = packed->format;
  return packed->backward ? Sizes{.n = format.k, .k = format.n}
                          : Sizes{.n = format.n, .k = format.k};
}

Kernel generate(const GemmKernel& kernel) {
  return build(kernel.invocations(), [&] {
    Tile tile = claim_tile(sizes_of(kernel), {kernel.tactic.group_tile(), kernel.batched,
                                              kernel.epilogue.partial, kernel.max_rows > 0});
    if (kernel.routing) route(tile, *kernel.routing, std::get<PackedSpec>(kernel.b).format);
    loop_of(kernel.tactic).run(kernel, tile, Epilogue(kernel.epilogue, tile));
  });
}

}  // namespace

Kernel generate_kernel(const KernelSpec& spec) {
  return std::visit([](const auto& kernel) { return generate(kernel); }, spec);
}

}  // namespace anygemm
