// Finds accesses out of bounds without a GPU, by running only a kernel's integer arithmetic.
// Devices forgive most stray reads, so no test of results can be trusted to.
#pragma once

#include "plan/dispatch.h"
#include "shader/ir.h"

namespace anygemm {

/// The first bad access of one invocation, or nothing.
std::string audit(const shader::Kernel& kernel, const Dispatch& dispatch, u32 subgroup_size,
                  u32 workgroup, u32 invocation);

}  // namespace anygemm
