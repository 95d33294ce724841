#include "backends/vulkan/commands.h"

#include "backends/vulkan/buffer.h"
#include "backends/vulkan/pipeline.h"

namespace anygemm::vulkan {
namespace {

u64 address_of(const Context& context, const Range& range, const ArgBuffers& buffers) {
  const VkBufferDeviceAddressInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
      .buffer = handle_of(buffers.at(static_cast<size_t>(range.arg)))};
  return context.vk().GetBufferDeviceAddress(context.device(), &info) + range.offset;
}

void write_descriptors(const Context& context, VkDescriptorSet set, const PortTypes& types,
                       const Dispatch& dispatch, const ArgBuffers& buffers) {
  std::array<VkDescriptorBufferInfo, kPorts> ranges{};
  std::array<VkDescriptorImageInfo, kPorts> images{};
  std::array<VkWriteDescriptorSet, kPorts> writes{};
  u32 count = 0;
  for (u32 port = 0; port < kPorts; ++port) {
    if (!types[port]) continue;
    const Range& range = dispatch.ranges[port].value();
    const BufferPtr& buffer = buffers.at(static_cast<size_t>(range.arg));
    if (types[port] == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) {
      ranges[port] = {handle_of(buffer), range.offset, range.size};
    } else {
      images[port] = static_cast<const ImageBuffer&>(*buffer).descriptor();
    }
    writes.at(count++) = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                          .dstSet = set,
                          .dstBinding = port,
                          .descriptorCount = 1,
                          .descriptorType = *types[port],
                          .pImageInfo = &images[port],
                          .pBufferInfo = &ranges[port]};
  }
  context.vk().UpdateDescriptorSets(context.device(), count, writes.data(), 0, nullptr);
}

}  // namespace

Commands::Commands(ContextPtr context, std::span<const Dispatch> dispatches,
                   std::span<const PipelinePtr> pipelines, ArgBuffers buffers)
    : context_(std::move(context)), buffers_(std::move(buffers)) {
  dispatches_.reserve(dispatches.size());
  for (const Dispatch& dispatch : dispatches) {
    const auto& pipeline = static_cast<const Pipeline&>(*pipelines[dispatch.kernel]);
    Layout& layout = pipeline.layout();
    Bound& bound = dispatches_.emplace_back(Bound{.pipeline = pipelines[dispatch.kernel],
                                                  .set = {nullptr, {&layout}},
                                                  .groups = dispatch.groups,
                                                  .waits = dispatch.waits});
    if (layout.has_descriptors()) {
      bound.set.reset(layout.take_set());
      write_descriptors(*context_, bound.set.get(), layout.types(), dispatch, buffers_);
    }
    if (layout.types()[static_cast<u32>(Port::Out)] == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE &&
        dispatch.waits) {
      bound.fills = static_cast<const ImageBuffer*>(buffers_[static_cast<size_t>(Arg::Out)].get());
    }

    u32& next = bound.constant_count;
    for (const u32 binding : pipeline.addressed_bindings()) {
      const u64 address = address_of(*context_, dispatch.ranges.at(binding).value(), buffers_);
      bound.constants.at(next++) = static_cast<u32>(address);
      bound.constants.at(next++) = static_cast<u32>(address >> 32);
    }
    for (const u32 id : pipeline.parameter_ids()) {
      bound.constants.at(next++) = dispatch.params.at(id);
    }
  }
}

void Commands::record(VkCommandBuffer commands) const {
  const Functions& vk = context_->vk();
  for (const Bound& bound : dispatches_) {
    if (bound.waits && &bound != dispatches_.data()) record_compute_barrier(vk, commands);
    if (bound.fills != nullptr) bound.fills->record_discard(commands);
    const auto& pipeline = static_cast<const Pipeline&>(*bound.pipeline);
    VkPipelineLayout layout = pipeline.layout().handle();
    vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle());
    if (VkDescriptorSet set = bound.set.get()) {
      vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
                               nullptr);
    }
    if (bound.constant_count > 0) {
      vk.CmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                          bound.constant_count * sizeof(u32), bound.constants.data());
    }
    vk.CmdDispatch(commands, bound.groups, 1, 1);
  }
}

void record(const Job& job, VkCommandBuffer commands) {
  for (const Step& step : job) {
    const auto& own = static_cast<const Commands&>(*step.commands);
    if (&step != job.data()) record_compute_barrier(own.context_->vk(), commands);
    own.record(commands);
  }
}

void record_compute_barrier(const Functions& vk, VkCommandBuffer commands) {
  const VkMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
  vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &barrier, 0, nullptr, 0,
                        nullptr);
}

}  // namespace anygemm::vulkan
