// The library's own instance, device and queue, for callers that have none.
#pragma once

#include "backends/backend.h"

namespace anygemm::vulkan {

/// Each usable device, with all that anygemm would enable on it. Real GPUs come first.
std::vector<DeviceCaps> list_devices();

/// `index` counts in list_devices().
OwnDevice open_device(u32 index);

}  // namespace anygemm::vulkan
