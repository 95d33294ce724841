#pragma once

#include "kernels/operands/operand.h"

namespace anygemm {

/// An operand in the caller's own layout.
std::unique_ptr<Operand> open_strided(const StridedSpec& spec, const Window& window);

}  // namespace anygemm
