#include "backends/vulkan/pipeline.h"

#include "backends/vulkan/caps.h"
#include "core/error.h"
#include "shader/glsl.h"

namespace anygemm::vulkan {
namespace {

PortTypes port_types(const shader::Kernel& kernel) {
  PortTypes types;
  for (const shader::BufferDecl& buffer : kernel.buffers) {
    if (buffer.by_address) continue;
    types.at(buffer.binding) = buffer.image.dimensions == 0 ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                               : buffer.writable            ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
                                                            : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
  }
  return types;
}

Owned<VkPipeline> create(Context& context, const Layout& layout, Compiler& compiler,
                         const shader::Kernel& kernel, u32 subgroup_size) {
  const Functions& vk = context.vk();
  const std::vector<u32> spirv = compiler.spirv(shader::print_glsl(kernel));
  const VkShaderModuleCreateInfo module_info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = spirv.size() * sizeof(u32),
                                             .pCode = spirv.data()};
  const Owned<VkShaderModule> module(context.device(), module_info, vk.CreateShaderModule,
                                     vk.DestroyShaderModule);

  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main"},
      .layout = layout.handle()};
  if (context.enabled().statistics) info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo pinned{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = subgroup_size};
  if (kernel.uses_subgroups) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    if (can_pin_subgroup_size(context.adapter(), context.enabled())) chain(info.stage, pinned);
  }

  const auto turn = context.turn_to_compile();
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vk.CreateComputePipelines(context.device(), compiler.pipeline_cache(), 1, &info, nullptr,
                                  &pipeline),
        "compiling a kernel");
  return {context.device(), pipeline, vk.DestroyPipeline};
}

}  // namespace

Pipeline::Pipeline(ContextPtr context, Compiler& compiler, const shader::Kernel& kernel,
                   u32 subgroup_size)
    : context_(std::move(context)),
      layout_(context_->layout(port_types(kernel))),
      handle_(create(*context_, layout_, compiler, kernel, subgroup_size)),
      addressed_bindings_(kernel.addressed_bindings()) {
  ensure(addressed_bindings_.size() * sizeof(u64) + kernel.parameters.size() * sizeof(u32) <=
             kPushConstantBytes,
         "a kernel's parameters fit in push constants");
  for (const shader::ParameterDecl& parameter : kernel.parameters) {
    parameter_ids_.push_back(parameter.id);
  }
}

std::string Pipeline::statistics() const {
  if (!context_->enabled().statistics) return {};
  using Statistic = VkPipelineExecutableStatisticKHR;
  const VkPipelineExecutableInfoKHR info{.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                         .pipeline = handle()};
  const auto query = [&](u32* count, Statistic* items) {
    context_->vk().GetPipelineExecutableStatisticsKHR(context_->device(), &info, count, items);
  };
  std::string text;
  for (const Statistic& statistic : enumerate<Statistic>(
           query, {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR})) {
    // Some drivers leave stray bits above a 32-bit count.
    if (statistic.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR) {
      text += concat(text.empty() ? "" : ", ", statistic.name, " ",
                     static_cast<u32>(statistic.value.u64));
    }
  }
  return text;
}

}  // namespace anygemm::vulkan
