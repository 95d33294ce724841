#include "backends/vulkan/image.h"

#include <vk_mem_alloc.h>

namespace anygemm::vulkan {
namespace {

constexpr VkImageSubresourceRange kWhole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

}  // namespace

ImageBuffer::ImageBuffer(ContextPtr context, u32 width, u32 height)
    : context_(std::move(context)), texels_{DType::I32, 2, width, height} {
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = VK_FORMAT_R32G32B32A32_UINT,
                               .extent = {width, height, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT};
  const VmaAllocationCreateInfo placement{.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE};
  VmaAllocation allocation = nullptr;
  check(vmaCreateImage(context_->allocator(), &info, &placement, &handle_, &allocation, nullptr),
        "allocating an image");
  allocation_.reset(allocation, [allocator = context_->allocator(), image = handle_](auto* owned) {
    vmaDestroyImage(allocator, image, owned);
  });

  const VkImageViewCreateInfo view_info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                        .image = handle_,
                                        .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                        .format = info.format,
                                        .subresourceRange = kWhole};
  const Functions& vk = context_->vk();
  view_ = own_view_.emplace(context_->device(), view_info, vk.CreateImageView, vk.DestroyImageView)
              .get();
}

void ImageBuffer::record_discard(VkCommandBuffer commands) const {
  if (!context_) return;
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                     .oldLayout = VK_IMAGE_LAYOUT_UNDEFINED,
                                     .newLayout = layout_,
                                     .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .image = handle_,
                                     .subresourceRange = kWhole};
  context_->vk().CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, nullptr, 0, nullptr,
                                    1, &barrier);
}

}  // namespace anygemm::vulkan
