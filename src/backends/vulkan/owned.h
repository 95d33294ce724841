#pragma once

#include <utility>

#include "backends/vulkan/functions.h"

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

}  // namespace anygemm::vulkan
