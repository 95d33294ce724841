#pragma once

#include "backends/backend.h"
#include "backends/vulkan/compiler.h"

namespace anygemm::vulkan {

class Pipeline final : public anygemm::Pipeline {
 public:
  Pipeline(ContextPtr context, Compiler& compiler, const shader::Kernel& kernel, u32 subgroup_size);

  std::string statistics() const override;
  VkPipeline handle() const { return handle_.get(); }
  Layout& layout() const { return layout_; }
  // The push constants: these bindings' addresses, then these parameters.
  const std::set<u32>& addressed_bindings() const { return addressed_bindings_; }
  const std::vector<u32>& parameter_ids() const { return parameter_ids_; }

 private:
  ContextPtr context_;
  Layout& layout_;
  Owned<VkPipeline> handle_;
  std::set<u32> addressed_bindings_;
  std::vector<u32> parameter_ids_;
};

}  // namespace anygemm::vulkan
