#pragma once

#include <string>
#include <vector>

#include "core/integers.h"

namespace anygemm::vulkan {

/// Compiles a compute shader to SPIR-V 1.3, which every Vulkan 1.1 device takes.
std::vector<u32> compile_glsl(const std::string& source);

}  // namespace anygemm::vulkan
