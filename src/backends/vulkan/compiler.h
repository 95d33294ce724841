#pragma once

#include <map>
#include <optional>
#include <string>

#include "backends/vulkan/context.h"

namespace anygemm::vulkan {

/// The two steps from GLSL to a pipeline, and what each remembers of its work.
class Compiler {
 public:
  explicit Compiler(ContextPtr context) : context_(std::move(context)) { restore({}); }

  std::vector<u32> spirv(const std::string& source);
  VkPipelineCache pipeline_cache() const { return pipeline_cache_->get(); }

  /// Takes what save() gave on this same device and driver. No other thread may be compiling.
  void restore(const std::vector<std::string>& saved);
  std::vector<std::string> save() const;
  /// Whether anything was compiled that had not been restored.
  bool has_news() const;

 private:
  ContextPtr context_;
  std::optional<Owned<VkPipelineCache>> pipeline_cache_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> modules_;  ///< SPIR-V, by the fingerprint of its source.
  bool has_news_ = false;
};

}  // namespace anygemm::vulkan
