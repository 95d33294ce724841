#pragma once

#include "backends/vulkan/features.h"
#include "core/caps.h"

namespace anygemm::vulkan {

DeviceKind kind_of(const VkPhysicalDeviceProperties& properties);

/// What the device can do with the features that were enabled on it.
DeviceCaps query_caps(const Adapter& adapter, const Enabled& enabled);

/// Whether compute pipelines can ask for a subgroup size.
bool can_pin_subgroup_size(const Adapter& adapter, const Enabled& enabled);

}  // namespace anygemm::vulkan
