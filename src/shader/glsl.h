#pragma once

#include <string>

#include "shader/ir.h"

namespace anygemm::shader {

/// Vulkan GLSL for a kernel. It asks only for the extensions that the kernel uses. Its push
/// constants are the 64-bit addresses of buffers that are reached so, then the parameters.
std::string print_glsl(const Kernel& kernel);

}  // namespace anygemm::shader
