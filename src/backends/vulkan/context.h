#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "backends/vulkan/features.h"

VK_DEFINE_HANDLE(VmaAllocator)
VK_DEFINE_HANDLE(VmaAllocation)

namespace anygemm::vulkan {

/// An object of a device, destroyed with its owner.
template <class Handle>
class Owned {
 public:
  template <class Info>
  using Create = VkResult(VKAPI_PTR*)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*);
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned(VkDevice device, Handle handle, Destroy destroy)
      : device_(device), handle_(handle), destroy_(destroy) {}
  template <class Info>
  Owned(VkDevice device, const Info& info, Create<Info> create, Destroy destroy)
      : device_(device), destroy_(destroy) {
    check(create(device, &info, nullptr, &handle_), "creating a Vulkan object");
  }
  Owned(Owned&& other) noexcept
      : Owned(other.device_, std::exchange(other.handle_, VK_NULL_HANDLE), other.destroy_) {}
  ~Owned() { destroy_(device_, handle_, nullptr); }

  const Handle& get() const { return handle_; }

 private:
  VkDevice device_;
  Handle handle_ = VK_NULL_HANDLE;
  Destroy destroy_;
};

/// A VkDevice and what all kernels on it share. Every object of the backend keeps it alive.
class Context {
 public:
  static constexpr u32 kPushConstantBytes = 128;

  /// `owner` is released last. It is what destroys a device that is not borrowed.
  Context(const Adapter& adapter, VkDevice device, const Enabled& enabled,
          std::shared_ptr<void> owner);

  const Functions& vk() const { return vk_; }
  const Adapter& adapter() const { return adapter_; }
  const Enabled& enabled() const { return enabled_; }
  VkDevice device() const { return device_; }
  VmaAllocator allocator() const { return allocator_.get(); }
  VkPipelineLayout pipeline_layout() const { return pipeline_layout_.get(); }

  // All kernels have one set layout, so sets are recycled instead of freed.
  VkDescriptorSet take_descriptor_set();
  void return_descriptor_set(VkDescriptorSet set) noexcept;

 private:
  std::shared_ptr<void> owner_;
  Adapter adapter_;
  Functions vk_;
  VkDevice device_;
  Enabled enabled_;
  std::unique_ptr<VmaAllocator_T, void (*)(VmaAllocator)> allocator_;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> pipeline_layout_;

  std::mutex sets_mutex_;
  std::vector<Owned<VkDescriptorPool>> pools_;
  std::vector<VkDescriptorSet> free_sets_;
};

using ContextPtr = std::shared_ptr<Context>;

}  // namespace anygemm::vulkan
