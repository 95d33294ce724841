#include "kernels/operands/operand.h"

#include "kernels/operands/strided.h"
#include "kernels/weights/layout.h"
#include "kernels/weights/packed.h"

namespace anygemm {

OperandSpec operand_spec(const GemmKernel& kernel, Port port) {
  return port == Port::A ? kernel.a : kernel.b;
}

std::unique_ptr<Operand> open_operand(const GemmKernel& kernel, const Tile& tile, Port port,
                                      PatchShape patch) {
  const Extent group = kernel.tactic.group_tile();
  const bool is_a = port == Port::A;
  const Window window{.port = port,
                      .origin = shader::let("origin", tile.origin(port)),
                      .outer_size = is_a ? tile.sizes.m : tile.sizes.n,
                      .k_size = tile.sizes.k,
                      .patch = patch,
                      .group = {is_a ? group.m : group.n, group.k},
                      .whole_steps = kernel.whole_steps,
                      .by_address = is_a ? kernel.a_by_address : kernel.b_by_address};
  const OperandSpec spec = operand_spec(kernel, port);
  if (const auto* weights = std::get_if<WeightFormat>(&spec)) return open_packed(*weights, window);
  return open_strided(std::get<StridedSpec>(spec), window);
}

Grain grain_of(const OperandSpec& spec) {
  const auto* strided = std::get_if<StridedSpec>(&spec);
  if (strided == nullptr) return {{1, kCell.depth}, true, kBlock.depth};
  const u32 vector = 16 / size_of(strided->type);
  if (strided->along_k) return {{1, vector}, true, std::numeric_limits<u32>::max()};
  return {{vector, 1}, false, 1};
}

}  // namespace anygemm
