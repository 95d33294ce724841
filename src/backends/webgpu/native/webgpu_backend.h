#pragma once

#include "backends/webgpu/native/objects.h"

namespace anygemm::webgpu {

/// An adapter's name and kind.
Description describe(WGPUAdapter adapter);

class WebGpuBackend final : public Backend {
 public:
  /// Adds the device's own limits and features to what is known of its adapter.
  WebGpuBackend(ContextPtr context, Description adapter);

  const ContextPtr& context() const { return context_; }

  DeviceCaps caps() const override { return caps_; }
  std::string source(const shader::Kernel& kernel) const override;
  PipelinePtr compile(const shader::Kernel& kernel) override;
  BufferPtr allocate(u64 size) override;
  CommandsPtr bind(std::span<const Dispatch> dispatches, std::span<const PipelinePtr> pipelines,
                   const ArgBuffers& buffers) override;

 private:
  ContextPtr context_;
  DeviceCaps caps_;
};

}  // namespace anygemm::webgpu
