#pragma once

#include "backends/backend.h"
#include "backends/vulkan/context.h"

namespace anygemm::vulkan {

/// Nothing else may submit to `queue` while the result lives.
std::unique_ptr<Queue> open_queue(ContextPtr context, VkQueue queue, u32 family);

std::vector<VkQueueFamilyProperties> queue_families(const Adapter& adapter);

}  // namespace anygemm::vulkan
