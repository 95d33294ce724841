#include "backends/webgpu/native/webgpu_backend.h"

#include "shader/wgsl.h"

namespace anygemm::webgpu {
namespace {

/// Not every implementation can list its language's features.
bool compiles(Context& context, std::string_view source) {
  try {
    compile_wgsl(context, source);
    return true;
  } catch (const Error& error) {
    if (error.status() != Status::Internal) throw;
    return false;
  }
}

}  // namespace

Description describe(WGPUAdapter adapter) {
  WGPUAdapterInfo info{};
  wgpuAdapterGetInfo(adapter, &info);
  const Description description{
      .name = to_string(info.device),
      .driver = concat("WebGPU on ", to_string(info.description)),
      .kind = info.adapterType == WGPUAdapterType_DiscreteGPU ? DeviceKind::Discrete
              : info.adapterType == WGPUAdapterType_CPU       ? DeviceKind::Software
                                                              : DeviceKind::Integrated,
      .subgroup_max_size = info.subgroupMaxSize};
  wgpuAdapterInfoFreeMembers(info);
  return description;
}

WebGpuBackend::WebGpuBackend(ContextPtr context, Description adapter)
    : context_(std::move(context)) {
  const auto held = context_->lock();
  WGPULimits limits{};
  wgpuDeviceGetLimits(context_->device(), &limits);
  adapter.max_compute_invocations_per_workgroup = limits.maxComputeInvocationsPerWorkgroup;
  adapter.max_compute_workgroup_size_x = limits.maxComputeWorkgroupSizeX;
  adapter.max_compute_workgroup_storage_size = limits.maxComputeWorkgroupStorageSize;
  adapter.max_compute_workgroups_per_dimension = limits.maxComputeWorkgroupsPerDimension;
  adapter.max_storage_buffer_binding_size = limits.maxStorageBufferBindingSize;
  adapter.max_buffer_size = limits.maxBufferSize;
  adapter.min_storage_buffer_offset_alignment = limits.minStorageBufferOffsetAlignment;
  adapter.shader_f16 =
      wgpuDeviceHasFeature(context_->device(), WGPUFeatureName_ShaderF16) != 0 &&
      compiles(*context_,
               "enable f16; fn f(x: u32) -> vec2<f16> { return bitcast<vec2<f16>>(x); }");
  adapter.packed_dot = compiles(*context_, "fn f(x: u32) -> i32 { return dot4I8Packed(x, x); }");
  caps_ = caps_of(adapter);
}

std::string WebGpuBackend::source(const shader::Kernel& kernel) const {
  return shader::print_wgsl(kernel);
}

PipelinePtr WebGpuBackend::compile(const shader::Kernel& kernel) {
  return std::make_shared<Pipeline>(*context_, kernel);
}

BufferPtr WebGpuBackend::allocate(u64 size) {
  return std::make_shared<Buffer>(
      *context_, size, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst);
}

CommandsPtr WebGpuBackend::bind(std::span<const Dispatch> dispatches,
                                std::span<const PipelinePtr> pipelines, const ArgBuffers& buffers) {
  return std::make_shared<Commands>(*context_, dispatches, pipelines, buffers);
}

}  // namespace anygemm::webgpu
