// The backend's buffers, pipelines and commands.
#pragma once

#include "backends/backend.h"
#include "backends/webgpu/description.h"
#include "backends/webgpu/native/context.h"

namespace anygemm::webgpu {

class Buffer final : public anygemm::Buffer {
 public:
  Buffer(Context& context, u64 size, WGPUBufferUsage usage, std::span<const u32> contents = {});
  /// Another reference to the caller's buffer.
  Buffer(Context& context, WGPUBuffer handle);

  u64 size() const override { return size_; }
  u64 identity() const override { return reinterpret_cast<std::uintptr_t>(handle()); }
  WGPUBuffer handle() const { return handle_.get(); }

 private:
  Ref<WGPUBufferImpl> handle_;
  u64 size_;
};

inline WGPUBuffer handle_of(const BufferPtr& buffer) {
  return static_cast<const Buffer&>(*buffer).handle();
}

Ref<WGPUShaderModuleImpl> compile_wgsl(Context& context, std::string_view source);

struct Pipeline final : anygemm::Pipeline {
  Pipeline(Context& context, const shader::Kernel& kernel);

  Signature signature;
  Ref<WGPUBindGroupLayoutImpl> layout;
  Ref<WGPUComputePipelineImpl> handle;
};

class Commands final : public anygemm::Commands {
 public:
  Commands(Context& context, std::span<const Dispatch> dispatches,
           std::span<const PipelinePtr> pipelines, const ArgBuffers& buffers);

  /// WebGPU orders dispatches by itself.
  void record(WGPUComputePassEncoder pass) const;

 private:
  struct Bound {
    Ref<WGPUComputePipelineImpl> pipeline;
    Ref<WGPUBindGroupImpl> group;
    u32 groups;
  };

  std::vector<Bound> dispatches_;
};

void record(const Job& job, WGPUComputePassEncoder pass);

/// Has `body` record one compute pass.
void record_pass(Context& context, WGPUCommandEncoder encoder,
                 const std::function<void(WGPUComputePassEncoder)>& body,
                 const WGPUPassTimestampWrites* timestamps = nullptr);

}  // namespace anygemm::webgpu
