#pragma once

#include "kernels/spec.h"
#include "shader/ir.h"

namespace anygemm {

/// Runs the C++ that describes a kernel.
shader::Kernel generate_kernel(const KernelSpec& spec);

}  // namespace anygemm
