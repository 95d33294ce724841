#pragma once

#include "kernels/spec.h"
#include "shader/ir.h"

namespace anygemm {

shader::Kernel generate(const PackKernel& kernel);

}  // namespace anygemm
