#include "backends/vulkan/context.h"

#include <vk_mem_alloc.h>

#include "kernels/params.h"

namespace anygemm::vulkan {
namespace {

constexpr u32 kSetsPerPool = 256;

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

Owned<VkDescriptorSetLayout> create_set_layout(const Functions& vk, VkDevice device) {
  std::array<VkDescriptorSetLayoutBinding, kPorts> bindings{};
  for (u32 i = 0; i < kPorts; ++i) {
    bindings.at(i) = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  const VkDescriptorSetLayoutCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = kPorts,
      .pBindings = bindings.data()};
  return {device, info, vk.CreateDescriptorSetLayout, vk.DestroyDescriptorSetLayout};
}

Owned<VkPipelineLayout> create_pipeline_layout(const Functions& vk, VkDevice device,
                                               VkDescriptorSetLayout set_layout) {
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, Context::kPushConstantBytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = 1,
                                        .pSetLayouts = &set_layout,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &constants};
  return {device, info, vk.CreatePipelineLayout, vk.DestroyPipelineLayout};
}

}  // namespace

Context::Context(const Adapter& adapter, VkDevice device, const Enabled& enabled,
                 std::shared_ptr<void> owner)
    : owner_(std::move(owner)),
      adapter_(adapter),
      vk_(with_device(adapter.vk, device)),
      device_(device),
      enabled_(enabled),
      allocator_(create_allocator(adapter, device, enabled.addresses), vmaDestroyAllocator),
      set_layout_(create_set_layout(vk_, device)),
      pipeline_layout_(create_pipeline_layout(vk_, device, set_layout_.get())) {}

VkDescriptorSet Context::take_descriptor_set() {
  const std::scoped_lock lock(sets_mutex_);
  if (free_sets_.empty()) {
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kSetsPerPool * kPorts};
    const VkDescriptorPoolCreateInfo pool_info{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = kSetsPerPool,
        .poolSizeCount = 1,
        .pPoolSizes = &size};
    pools_.emplace_back(device_, pool_info, vk_.CreateDescriptorPool, vk_.DestroyDescriptorPool);
    // Room for every set there is, so that returning one cannot fail.
    free_sets_.reserve(pools_.size() * kSetsPerPool);

    const std::vector<VkDescriptorSetLayout> layouts(kSetsPerPool, set_layout_.get());
    const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = pools_.back().get(),
                                           .descriptorSetCount = kSetsPerPool,
                                           .pSetLayouts = layouts.data()};
    std::vector<VkDescriptorSet> sets(kSetsPerPool);
    check(vk_.AllocateDescriptorSets(device_, &info, sets.data()), "allocating descriptor sets");
    free_sets_.assign(sets.begin(), sets.end());
  }
  VkDescriptorSet set = free_sets_.back();
  free_sets_.pop_back();
  return set;
}

void Context::return_descriptor_set(VkDescriptorSet set) noexcept {
  const std::scoped_lock lock(sets_mutex_);
  free_sets_.push_back(set);
}

}  // namespace anygemm::vulkan
