// The library's own instance, adapter and device, for callers that have none.
#pragma once

#include "backends/backend.h"

namespace anygemm::webgpu {

/// WebGPU lists no adapters. These are the fastest and, if it is another, the most frugal.
std::vector<DeviceCaps> list_devices();

/// `index` counts in list_devices().
OwnDevice open_device(u32 index);

}  // namespace anygemm::webgpu
