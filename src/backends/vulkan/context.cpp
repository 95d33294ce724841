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

Owned<VkFence> Context::create_fence() const {
  return {device_, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, vk_.CreateFence,
          vk_.DestroyFence};
}

VkResult Context::wait_for(VkFence fence) noexcept {
  // A software device may be compiling too.
  const u64 seconds = adapter_.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 1200 : 60;
  const VkResult result =
      vk_.WaitForFences(device_, 1, &fence, VK_TRUE, hung_ ? 0 : seconds * 1'000'000'000);
  if (result == VK_TIMEOUT) hung_ = true;
  return result;
}

std::shared_lock<std::shared_mutex> Context::turn_to_compile() {
  if (only_queue_ == VK_NULL_HANDLE) return {};
  std::shared_lock turn(turns_);
  const std::scoped_lock lock(mutex_);
  const Owned<VkFence> idle = create_fence();
  check(vk_.QueueSubmit(only_queue_, 0, nullptr, idle.get()), "submitting work");
  check(wait_for(idle.get()), "waiting for the GPU");
  return turn;
}

std::unique_lock<std::shared_mutex> Context::turn_to_submit() {
  return only_queue_ != VK_NULL_HANDLE ? std::unique_lock(turns_)
                                       : std::unique_lock<std::shared_mutex>();
}

Layout& Context::layout(const PortTypes& types) {
  const std::scoped_lock lock(mutex_);
  return layouts_.try_emplace(types, vk_, device_, types).first->second;
}

}  // namespace anygemm::vulkan
