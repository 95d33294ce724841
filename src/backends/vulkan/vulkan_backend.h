#pragma once

#include "backends/vulkan/buffer.h"
#include "backends/vulkan/caps.h"
#include "backends/vulkan/commands.h"
#include "backends/vulkan/pipeline.h"
#include "shader/glsl.h"

namespace anygemm::vulkan {

class VulkanBackend final : public Backend {
 public:
  explicit VulkanBackend(ContextPtr context)
      : context_(std::move(context)),
        caps_(query_caps(context_->adapter(), context_->enabled())),
        compiler_(context_) {}

  const ContextPtr& context() const { return context_; }
  DeviceCaps caps() const override { return caps_; }

  std::string source(const shader::Kernel& kernel) const override {
    return shader::print_glsl(kernel);
  }

  PipelinePtr compile(const shader::Kernel& kernel) override {
    return std::make_shared<Pipeline>(context_, compiler_, kernel, caps_.subgroup_size);
  }

  std::vector<std::string> save_kernels() const override { return compiler_.save(); }
  void restore_kernels(const std::vector<std::string>& saved) override { compiler_.restore(saved); }
  bool has_new_kernels() const override { return compiler_.has_news(); }

  BufferPtr allocate(u64 size) override {
    return std::make_shared<Buffer>(context_, size, Memory::Device);
  }

  BufferPtr allocate_image(u32 width, u32 height) override {
    return std::make_shared<ImageBuffer>(context_, width, height);
  }
  CommandsPtr bind(std::span<const Dispatch> dispatches, std::span<const PipelinePtr> pipelines,
                   const ArgBuffers& buffers) override {
    return std::make_shared<Commands>(context_, dispatches, pipelines, buffers);
  }

 private:
  ContextPtr context_;
  DeviceCaps caps_;
  Compiler compiler_;
};

}  // namespace anygemm::vulkan
