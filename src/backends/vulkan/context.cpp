#include "backends/vulkan/context.h"

#include <vk_mem_alloc.h>

namespace anygemm::vulkan {
namespace {

Functions with_device(Functions vk, VkDevice device) {
  vk.load(device);
  return vk;
}

VmaAllocator create_allocator(const Adapter& adapter, VkDevice device, bool addresses) {
  const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = adapter.vk.GetInstanceProcAddr,
                                     .vkGetDeviceProcAddr = adapter.vk.GetDeviceProcAddr};
  const VmaAllocatorCreateInfo info{
      .flags = addresses ? u32{VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT} : 0U,
      .physicalDevice = adapter.handle,
      .device = device,
      .pVulkanFunctions = &functions,
      .instance = adapter.instance,
      .vulkanApiVersion = VK_API_VERSION_1_1};
  VmaAllocator allocator = nullptr;
  check(vmaCreateAllocator(&info, &allocator), "creating the memory allocator");
  return allocator;
}

}  // namespace

Context::Context(const Adapter& adapter, VkDevice device, const Enabled& enabled,
                 std::shared_ptr<void> owner)
    : owner_(std::move(owner)),
      adapter_(adapter),
      vk_(with_device(adapter.vk, device)),
      device_(device),
      enabled_(enabled),
      allocator_(create_allocator(adapter, device, enabled.addresses), vmaDestroyAllocator) {}

Layout& Context::layout(const PortTypes& types) {
  const std::scoped_lock lock(mutex_);
  return layouts_.try_emplace(types, vk_, device_, types).first->second;
}

}  // namespace anygemm::vulkan
