#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "backends/vulkan/features.h"
#include "backends/vulkan/layout.h"

VK_DEFINE_HANDLE(VmaAllocator)
VK_DEFINE_HANDLE(VmaAllocation)

namespace anygemm::vulkan {

/// A VkDevice and what all kernels on it share. Every object of the backend keeps it alive.
class Context {
 public:
  /// `owner` is released last. It is what destroys a device that is not borrowed.
  Context(const Adapter& adapter, VkDevice device, const Enabled& enabled,
          std::shared_ptr<void> owner);

  const Functions& vk() const { return vk_; }
  const Adapter& adapter() const { return adapter_; }
  const Enabled& enabled() const { return enabled_; }
  VkDevice device() const { return device_; }
  VmaAllocator allocator() const { return allocator_.get(); }
  Owned<VkFence> create_fence() const;
  /// Gives up in the end, since not every driver has a watchdog.
  VkResult wait_for(VkFence fence) noexcept;

  // On some drivers, the library's own device compiles only while it is idle. Each of these gives
  // a lock to hold meanwhile.
  void compile_only_when_idle(VkQueue queue) { only_queue_ = queue; }
  std::shared_lock<std::shared_mutex> turn_to_compile();
  std::unique_lock<std::shared_mutex> turn_to_submit();

  /// It lives as long as the context.
  Layout& layout(const PortTypes& types);

 private:
  std::shared_ptr<void> owner_;
  Adapter adapter_;
  Functions vk_;
  VkDevice device_;
  Enabled enabled_;
  std::unique_ptr<VmaAllocator_T, void (*)(VmaAllocator)> allocator_;
  std::atomic<bool> hung_ = false;
  VkQueue only_queue_ = VK_NULL_HANDLE;
  std::shared_mutex turns_;
  std::mutex mutex_;
  std::map<PortTypes, Layout> layouts_;
};

using ContextPtr = std::shared_ptr<Context>;

}  // namespace anygemm::vulkan
