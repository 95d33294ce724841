#pragma once

#include "backends/backend.h"
#include "backends/vulkan/context.h"

namespace anygemm::vulkan {

class ImageBuffer final : public anygemm::Buffer {
 public:
  /// One of the library's own, with four words to a texel.
  ImageBuffer(ContextPtr context, u32 width, u32 height);
  /// The caller's, which stays the caller's.
  ImageBuffer(VkImageView view, VkImageLayout layout, const Texels& texels)
      : view_(view), layout_(layout), texels_(texels) {}

  u64 size() const override {
    return u64{texels_.width} * texels_.height * texels_.depth * 4 * size_of(texels_.type);
  }
  u64 identity() const override { return std::bit_cast<u64>(view_); }
  std::optional<Texels> texels() const override { return texels_; }
  VkDescriptorImageInfo descriptor() const { return {VK_NULL_HANDLE, view_, layout_}; }

  /// Before a dispatch that fills one of the library's own, gives it its layout.
  void record_discard(VkCommandBuffer commands) const;

 private:
  ContextPtr context_;
  VkImage handle_ = VK_NULL_HANDLE;
  std::shared_ptr<VmaAllocation_T> allocation_;
  std::optional<Owned<VkImageView>> own_view_;
  VkImageView view_ = VK_NULL_HANDLE;
  VkImageLayout layout_ = VK_IMAGE_LAYOUT_GENERAL;
  Texels texels_;
};

}  // namespace anygemm::vulkan
