#include "backends/vulkan/layout.h"

namespace anygemm::vulkan {
namespace {

constexpr u32 kSetsPerPool = 64;

Owned<VkDescriptorSetLayout> create_set_layout(const Functions& vk, VkDevice device,
                                               const PortTypes& types) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (u32 port = 0; port < kPorts; ++port) {
    if (types[port]) bindings.push_back({port, *types[port], 1, VK_SHADER_STAGE_COMPUTE_BIT});
  }
  const VkDescriptorSetLayoutCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = static_cast<u32>(bindings.size()),
      .pBindings = bindings.data()};
  return {device, info, vk.CreateDescriptorSetLayout, vk.DestroyDescriptorSetLayout};
}

Owned<VkPipelineLayout> create_pipeline_layout(const Functions& vk, VkDevice device,
                                               VkDescriptorSetLayout set_layout) {
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, kPushConstantBytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = 1,
                                        .pSetLayouts = &set_layout,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &constants};
  return {device, info, vk.CreatePipelineLayout, vk.DestroyPipelineLayout};
}

}  // namespace

Layout::Layout(const Functions& vk, VkDevice device, const PortTypes& types)
    : vk_(vk),
      device_(device),
      types_(types),
      set_layout_(create_set_layout(vk, device, types)),
      pipeline_layout_(create_pipeline_layout(vk, device, set_layout_.get())) {}

void Layout::add_pool() {
  std::vector<VkDescriptorPoolSize> sizes;
  for (const std::optional<VkDescriptorType>& type : types_) {
    if (type) sizes.push_back({*type, kSetsPerPool});
  }
  const VkDescriptorPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = kSetsPerPool,
                                             .poolSizeCount = static_cast<u32>(sizes.size()),
                                             .pPoolSizes = sizes.data()};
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

VkDescriptorSet Layout::take_set() {
  const std::scoped_lock lock(mutex_);
  if (free_sets_.empty()) add_pool();
  VkDescriptorSet set = free_sets_.back();
  free_sets_.pop_back();
  return set;
}

void Layout::return_set(VkDescriptorSet set) noexcept {
  const std::scoped_lock lock(mutex_);
  free_sets_.push_back(set);
}

}  // namespace anygemm::vulkan
