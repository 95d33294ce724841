#pragma once

#include <string>

#include "shader/ir.h"

namespace anygemm::shader {

/// WGSL for a kernel. It enables only the extensions that the kernel uses. WGSL gives a binding
/// one type, so each of the kernel's buffers is bound at its own index in group 0. A uniform buffer
/// of the parameters follows them.
std::string print_wgsl(const Kernel& kernel);

}  // namespace anygemm::shader
