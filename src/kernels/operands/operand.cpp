#include "kernels/operands/operand.h"

#include "kernels/operands/strided.h"
#include "kernels/weights/layout.h"
#include "kernels/weights/packed.h"

namespace anygemm {

OperandSpec operand_spec(const GemmKernel& kernel, Port port) {
  return port == Port::A ? kernel.a : kernel.b;
}

Window window_of(const GemmKernel& kernel, const Tile& tile, Port port, PatchShape patch) {
  const Extent group = kernel.tactic.group_tile();
  const bool is_a = port == Port::A;
  return {.port = port,
          .origin = shader::let("origin", tile.origin(port)),
          .outer_size = is_a ? tile.sizes.m : tile.sizes.n,
          .k_size = tile.sizes.k,
          .type = kernel.unit.input,
          .patch = patch,
          .group = {is_a ? group.m : group.n, group.k},
          .whole_steps = kernel.whole_steps,
          .by_address = is_a ? kernel.a_by_address : kernel.b_by_address,
          .sorted = is_a && kernel.gathers_a};
}

std::unique_ptr<Operand> open_operand(const GemmKernel& kernel, const Tile& tile, Port port,
                                      PatchShape patch) {
  const Window window = window_of(kernel, tile, port, patch);
  const OperandSpec spec = operand_spec(kernel, port);
  if (const auto* packed = std::get_if<PackedSpec>(&spec)) return open_packed(*packed, window);
  return open_strided(std::get<StridedSpec>(spec), window);
}

Grain grain_of(const OperandSpec& spec) {
  if (const auto* packed = std::get_if<PackedSpec>(&spec)) {
    // A row of floats has planes of its own, but rows of codes share theirs.
    const u32 rows = packed->format.quantization ? kCell.outer : 1;
    if (packed->backward) return {{kCell.depth, rows}, false, 1};
    return {{rows, kCell.depth}, true, kBlock.depth};
  }
  const auto& strided = std::get<StridedSpec>(spec);
  const u32 vector = 16 / size_of(strided.type);
  if (strided.along_k) return {{1, vector}, true, std::numeric_limits<u32>::max()};
  return {{vector, 1}, false, 1};
}

bool can_read(const OperandSpec& spec, PatchShape patch) {
  const PatchShape least = grain_of(spec).patch;
  return std::holds_alternative<StridedSpec>(spec) ||
         (patch.outer % least.outer == 0 && patch.depth % least.depth == 0);
}

}  // namespace anygemm
