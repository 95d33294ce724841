#pragma once

#include "kernels/operands/operand.h"

namespace anygemm {

/// Packed weights as the operand B.
std::unique_ptr<Operand> open_packed(const PackedSpec& spec, const Window& window);

}  // namespace anygemm
