#pragma once

#include "backends/backend.h"
#include "backends/vulkan/image.h"

namespace anygemm::vulkan {

class Commands final : public anygemm::Commands {
 public:
  Commands(ContextPtr context, std::span<const Dispatch> dispatches,
           std::span<const PipelinePtr> pipelines, ArgBuffers buffers);

  /// With barriers between the dispatches, and none before or after them.
  void record(VkCommandBuffer commands) const;

 private:
  struct SetReturner {
    Layout* layout;
    void operator()(VkDescriptorSet set) const { layout->return_set(set); }
  };

  struct Bound {
    PipelinePtr pipeline;
    std::unique_ptr<VkDescriptorSet_T, SetReturner> set;  ///< Null if addresses serve instead.
    std::array<u32, kPushConstantBytes / sizeof(u32)> constants{};
    u32 constant_count = 0;
    const ImageBuffer* fills = nullptr;
    u32 groups = 1;
    bool waits = true;
  };

  friend void record(const Job& job, VkCommandBuffer commands);

  ContextPtr context_;
  ArgBuffers buffers_;
  std::vector<Bound> dispatches_;
};

/// With barriers between the steps, and none before or after them.
void record(const Job& job, VkCommandBuffer commands);

/// Makes one dispatch's writes visible to the next.
void record_compute_barrier(const Functions& vk, VkCommandBuffer commands);

}  // namespace anygemm::vulkan
