#pragma once

#include <string>

#include "shader/ir.h"

namespace anygemm::shader {

/// Vulkan GLSL for a kernel. It asks only for the extensions that the kernel uses.
std::string print_glsl(const Kernel& kernel);

}  // namespace anygemm::shader
