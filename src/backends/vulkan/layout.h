#pragma once

#include <mutex>
#include <optional>

#include "backends/vulkan/owned.h"
#include "kernels/params.h"

namespace anygemm::vulkan {

constexpr u32 kPushConstantBytes = 128;

/// What each port is bound as, unless it is unused or reached by address.
using PortTypes = std::array<std::optional<VkDescriptorType>, kPorts>;

/// What all kernels with the same port types share. Its sets are recycled instead of freed.
class Layout {
 public:
  Layout(const Functions& vk, VkDevice device, const PortTypes& types);

  const PortTypes& types() const { return types_; }
  bool has_descriptors() const { return types_ != PortTypes{}; }
  VkPipelineLayout handle() const { return pipeline_layout_.get(); }

  VkDescriptorSet take_set();
  void return_set(VkDescriptorSet set) noexcept;

 private:
  void add_pool();

  const Functions& vk_;
  VkDevice device_;
  PortTypes types_;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> pipeline_layout_;

  std::mutex mutex_;
  std::vector<Owned<VkDescriptorPool>> pools_;
  std::vector<VkDescriptorSet> free_sets_;
};

}  // namespace anygemm::vulkan
