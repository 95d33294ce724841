// What only Dawn has. Built against any other webgpu.h, these do nothing.
#pragma once

#include <webgpu/webgpu.h>

#include "core/caps.h"

namespace anygemm::webgpu::dawn {

/// For the chain of an instance's, an adapter's or a device's descriptor.
WGPUChainedStruct* toggles();

/// The adapter's subgroup matrices. If it has any, their feature is added to the list.
std::vector<MatrixUnit> enable_matrices(WGPUAdapter adapter,
                                        std::vector<WGPUFeatureName>& features);

}  // namespace anygemm::webgpu::dawn
