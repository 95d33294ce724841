#pragma once

#include "backends/backend.h"
#include "backends/vulkan/context.h"

namespace anygemm::vulkan {

enum class Memory { Device, Upload, Download };

class Buffer final : public anygemm::Buffer {
 public:
  Buffer(ContextPtr context, u64 size, Memory memory);
  /// The caller's buffer, which stays the caller's.
  Buffer(VkBuffer handle, u64 size) : handle_(handle), size_(size) {}
  Buffer(const Buffer&) = delete;
  ~Buffer() override;

  u64 size() const override { return size_; }
  u64 identity() const override { return std::bit_cast<u64>(handle_); }
  VkBuffer handle() const { return handle_; }

  // For upload and download memory.
  void copy_in(std::span<const std::byte> data) const;
  void copy_out(std::span<std::byte> data) const;

 private:
  ContextPtr context_;
  VmaAllocation allocation_ = nullptr;
  VkBuffer handle_ = VK_NULL_HANDLE;
  u64 size_;
};

inline VkBuffer handle_of(const BufferPtr& buffer) {
  return static_cast<const Buffer&>(*buffer).handle();
}

}  // namespace anygemm::vulkan
