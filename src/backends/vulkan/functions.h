// Vulkan's entry points, found at run time so that the library loads without a driver.
#pragma once

#include <vulkan/vulkan_core.h>

#include <vector>

#include "core/integers.h"

// clang-format off
#define ANYGEMM_INSTANCE_FUNCTIONS(X) \
  X(CreateDevice) X(DestroyInstance) X(EnumerateDeviceExtensionProperties) \
  X(EnumeratePhysicalDevices) X(GetDeviceProcAddr) \
  X(GetPhysicalDeviceCooperativeMatrixPropertiesKHR) X(GetPhysicalDeviceFeatures2) \
  X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties)

#define ANYGEMM_DEVICE_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(BeginCommandBuffer) \
  X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdCopyBuffer) X(CmdDispatch) \
  X(CmdPipelineBarrier) X(CmdPushConstants) X(CmdResetQueryPool) X(CmdWriteTimestamp) \
  X(CreateCommandPool) X(CreateComputePipelines) X(CreateDescriptorPool) \
  X(CreateDescriptorSetLayout) X(CreateFence) X(CreateImageView) X(CreatePipelineCache) \
  X(CreatePipelineLayout) X(CreateQueryPool) X(CreateShaderModule) X(DestroyCommandPool) \
  X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) X(DestroyDevice) X(DestroyFence) \
  X(DestroyImageView) X(DestroyPipeline) X(DestroyPipelineCache) X(DestroyPipelineLayout) \
  X(DestroyQueryPool) X(DestroyShaderModule) X(EndCommandBuffer) X(GetBufferDeviceAddress) \
  X(GetDeviceQueue) X(GetFenceStatus) X(GetPipelineCacheData) \
  X(GetPipelineExecutableStatisticsKHR) X(GetQueryPoolResults) X(QueueSubmit) X(ResetFences) \
  X(UpdateDescriptorSets) X(WaitForFences)
// clang-format on

namespace anygemm::vulkan {

struct Functions {
  PFN_vkGetInstanceProcAddr GetInstanceProcAddr = nullptr;
#define ANYGEMM_DECLARE(name) PFN_vk##name name = nullptr;
  ANYGEMM_INSTANCE_FUNCTIONS(ANYGEMM_DECLARE)
  ANYGEMM_DEVICE_FUNCTIONS(ANYGEMM_DECLARE)
#undef ANYGEMM_DECLARE

  Functions(PFN_vkGetInstanceProcAddr entry, VkInstance instance);
  void load(VkDevice device);
};

/// The entry point of the system's Vulkan loader.
PFN_vkGetInstanceProcAddr open_loader();

[[noreturn]] void fail_without_driver(const char* symptom);

/// Throws unless `result` is a success.
void check(VkResult result, const char* action);

/// Vulkan's two-call idiom for lists.
template <class Item, class Query>
std::vector<Item> enumerate(const Query& query, const Item& blank = {}) {
  u32 count = 0;
  query(&count, static_cast<Item*>(nullptr));
  std::vector<Item> items(count, blank);
  query(&count, items.data());
  items.resize(count);
  return items;
}

/// Puts a struct at the front of another's pNext chain.
template <class Head, class Link>
void chain(Head& head, Link& link) {
  link.pNext = const_cast<void*>(static_cast<const void*>(head.pNext));
  head.pNext = &link;
}

}  // namespace anygemm::vulkan
