#include "backends/webgpu/native/objects.h"

#include <algorithm>
#include <cstring>

#include "shader/wgsl.h"

namespace anygemm::webgpu {

Buffer::Buffer(Context& context, u64 size, WGPUBufferUsage usage, std::span<const u32> contents)
    : size_(size) {
  const WGPUBufferDescriptor info{
      .usage = usage, .size = std::max<u64>(size, 4), .mappedAtCreation = !contents.empty()};
  context.checked("allocating a buffer", [&] {
    handle_ = context.own(wgpuDeviceCreateBuffer(context.device(), &info), wgpuBufferRelease);
  });
  if (!handle_) fail(Status::OutOfMemory, "out of memory while allocating a buffer");
  if (contents.empty()) return;
  context.checked("filling a buffer", [&] {
    void* mapped = wgpuBufferGetMappedRange(handle(), 0, contents.size_bytes());
    if (mapped == nullptr) fail(Status::OutOfMemory, "out of memory while filling a buffer");
    std::memcpy(mapped, contents.data(), contents.size_bytes());
    wgpuBufferUnmap(handle());
  });
}

Buffer::Buffer(Context& context, WGPUBuffer handle) {
  const auto held = context.lock();
  require((wgpuBufferGetUsage(handle) & WGPUBufferUsage_Storage) != 0,
          "the WGPUBuffer lacks storage usage");
  size_ = wgpuBufferGetSize(handle);
  wgpuBufferAddRef(handle);
  handle_ = context.own(handle, wgpuBufferRelease);
}

Ref<WGPUShaderModuleImpl> compile_wgsl(Context& context, std::string_view source) {
  WGPUShaderSourceWGSL wgsl{{.sType = WGPUSType_ShaderSourceWGSL}, to_view(source)};
  const WGPUShaderModuleDescriptor info{&wgsl.chain};
  Ref<WGPUShaderModuleImpl> module;
  context.checked("compiling a kernel", [&] {
    module =
        context.own(wgpuDeviceCreateShaderModule(context.device(), &info), wgpuShaderModuleRelease);
  });
  return module;
}

Pipeline::Pipeline(Context& context, const shader::Kernel& kernel) : signature(kernel) {
  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (u32 i = 0; i <= signature.storage_count(); ++i) {
    const auto type = i == signature.storage_count() ? WGPUBufferBindingType_Uniform
                      : signature.is_writable(i)     ? WGPUBufferBindingType_Storage
                                                     : WGPUBufferBindingType_ReadOnlyStorage;
    entries.push_back(
        {.binding = i, .visibility = WGPUShaderStage_Compute, .buffer = {.type = type}});
  }
  const auto module = compile_wgsl(context, shader::print_wgsl(kernel));
  context.checked("compiling a kernel", [&] {
    WGPUDevice device = context.device();
    const WGPUBindGroupLayoutDescriptor group_info{.entryCount = entries.size(),
                                                   .entries = entries.data()};
    layout = context.own(wgpuDeviceCreateBindGroupLayout(device, &group_info),
                         wgpuBindGroupLayoutRelease);
    WGPUBindGroupLayout group = layout.get();
    const WGPUPipelineLayoutDescriptor layout_info{.bindGroupLayoutCount = 1,
                                                   .bindGroupLayouts = &group};
    const auto pipeline_layout = context.own(wgpuDeviceCreatePipelineLayout(device, &layout_info),
                                             wgpuPipelineLayoutRelease);
    const WGPUComputePipelineDescriptor info{
        .layout = pipeline_layout.get(),
        .compute = {.module = module.get(), .entryPoint = to_view("main")}};
    handle =
        context.own(wgpuDeviceCreateComputePipeline(device, &info), wgpuComputePipelineRelease);
  });
}

Commands::Commands(Context& context, std::span<const Dispatch> dispatches,
                   std::span<const PipelinePtr> pipelines, const ArgBuffers& buffers) {
  const auto pipeline_of = [&](const Dispatch& dispatch) -> const Pipeline& {
    return static_cast<const Pipeline&>(*pipelines[dispatch.kernel]);
  };
  std::vector<u32> words;
  for (const Dispatch& dispatch : dispatches) {
    pipeline_of(dispatch).signature.append_uniforms(dispatch, words);
  }
  // Bind groups keep their buffers alive.
  const Buffer uniforms(context, words.size() * sizeof(u32), WGPUBufferUsage_Uniform, words);

  const auto bind = [&](const Dispatch& dispatch) {
    const Pipeline& pipeline = pipeline_of(dispatch);
    std::vector<WGPUBindGroupEntry> entries;
    const auto add = [&](WGPUBuffer buffer, u64 offset, u64 size) {
      entries.push_back({nullptr, static_cast<u32>(entries.size()), buffer, offset, size});
    };
    for (u32 i = 0; i < pipeline.signature.storage_count(); ++i) {
      const Range& range = pipeline.signature.range(i, dispatch);
      add(handle_of(buffers.at(static_cast<size_t>(range.arg))), range.offset, range.size);
    }
    add(uniforms.handle(), dispatches_.size() * Signature::kUniformBytes, Signature::kUniformBytes);
    const WGPUBindGroupDescriptor info{
        .layout = pipeline.layout.get(), .entryCount = entries.size(), .entries = entries.data()};
    dispatches_.push_back(
        {pipeline.handle,
         context.own(wgpuDeviceCreateBindGroup(context.device(), &info), wgpuBindGroupRelease),
         dispatch.groups});
  };
  context.checked("binding buffers", [&] { std::ranges::for_each(dispatches, bind); });
}

void Commands::record(WGPUComputePassEncoder pass) const {
  for (const Bound& bound : dispatches_) {
    wgpuComputePassEncoderSetPipeline(pass, bound.pipeline.get());
    wgpuComputePassEncoderSetBindGroup(pass, 0, bound.group.get(), 0, nullptr);
    wgpuComputePassEncoderDispatchWorkgroups(pass, bound.groups, 1, 1);
  }
}

void record(const Job& job, WGPUComputePassEncoder pass) {
  for (const Step& step : job) static_cast<const Commands&>(*step.commands).record(pass);
}

void record_pass(Context& context, WGPUCommandEncoder encoder,
                 const std::function<void(WGPUComputePassEncoder)>& body,
                 const WGPUPassTimestampWrites* timestamps) {
  const auto held = context.lock();
  const WGPUComputePassDescriptor info{.label = to_view("anygemm"), .timestampWrites = timestamps};
  const auto pass = context.own(wgpuCommandEncoderBeginComputePass(encoder, &info),
                                wgpuComputePassEncoderRelease);
  body(pass.get());
  wgpuComputePassEncoderEnd(pass.get());
}

}  // namespace anygemm::webgpu
