#pragma once

#include "kernels/operands/operand.h"

namespace anygemm {

/// An operand in the caller's own layout.
std::unique_ptr<Operand> open_strided(const StridedSpec& spec, const Window& window);

/// One patch of it, with lines along k, for kernels that only pass over it.
Patch read_strided(const StridedSpec& spec, const Tile& tile, Port port, PatchShape patch,
                   const Corner& corner);

}  // namespace anygemm
