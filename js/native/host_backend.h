// The backend whose WebGPU calls are made by src/host.ts.
#pragma once

#include "backends/backend.h"
#include "backends/webgpu/description.h"
#include "values.h"

namespace anygemm::js {

class HostBackend final : public Backend {
 public:
  HostBackend(val host, const webgpu::Description& description)
      : host_(std::move(host)), caps_(webgpu::caps_of(description)) {}

  DeviceCaps caps() const override { return caps_; }
  std::string source(const shader::Kernel& kernel) const override;
  /// Only starts to compile. Binding needs no more than that, and the host waits for the rest.
  PipelinePtr compile(const shader::Kernel& kernel) override;
  BufferPtr allocate(u64 size) override;
  CommandsPtr bind(std::span<const Dispatch> dispatches, std::span<const PipelinePtr> pipelines,
                   const ArgBuffers& buffers) override;

  /// Refers to the application's GPUBuffer.
  BufferPtr wrap(const Field& buffer) const;
  void write(const BufferPtr& buffer, u64 offset, std::span<const std::byte> data) const;

 private:
  val host_;
  DeviceCaps caps_;
};

// The host's own objects, for which these stand.
val to_js(const BufferPtr& buffer);
val to_js(const PipelinePtr& pipeline);
val to_js(const Job& job);

}  // namespace anygemm::js
