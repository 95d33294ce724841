// The kernels that run before or after a product.
#pragma once

#include "kernels/spec.h"
#include "shader/ir.h"

namespace anygemm {

shader::Kernel generate(const PackFloatsKernel& kernel);
shader::Kernel generate(const PackCodesKernel& kernel);
shader::Kernel generate(const RowsKernel& kernel);
shader::Kernel generate(const ReduceKernel& kernel);
shader::Kernel generate(const ScalesKernel& kernel);
shader::Kernel generate(const CodesKernel& kernel);
shader::Kernel generate(const CopyKernel& kernel);
shader::Kernel generate(const TexelsKernel& kernel);
shader::Kernel generate(const SortKernel& kernel);

}  // namespace anygemm
