#include "backends/vulkan/buffer.h"

#include <vk_mem_alloc.h>

#include <algorithm>

namespace anygemm::vulkan {

Buffer::Buffer(ContextPtr context, u64 size, Memory memory)
    : context_(std::move(context)), size_(size) {
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = std::max<u64>(size, 4),
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                   VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                   VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (context_->enabled().addresses) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  VmaAllocationCreateInfo placement{.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE};
  if (memory != Memory::Device) {
    placement.usage = VMA_MEMORY_USAGE_AUTO_PREFER_HOST;
    placement.flags =
        VMA_ALLOCATION_CREATE_MAPPED_BIT |
        (memory == Memory::Upload ? VMA_ALLOCATION_CREATE_HOST_ACCESS_SEQUENTIAL_WRITE_BIT
                                  : VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT);
  }
  // Kernels that reach a buffer by its address move 16 bytes at a time.
  check(vmaCreateBufferWithAlignment(context_->allocator(), &info, &placement, 16, &handle_,
                                     &allocation_, nullptr),
        "allocating a buffer");
}

Buffer::~Buffer() {
  if (context_) vmaDestroyBuffer(context_->allocator(), handle_, allocation_);
}

void Buffer::copy_in(std::span<const std::byte> data) const {
  check(vmaCopyMemoryToAllocation(context_->allocator(), data.data(), allocation_, 0, data.size()),
        "writing a buffer");
}

void Buffer::copy_out(std::span<std::byte> data) const {
  check(vmaCopyAllocationToMemory(context_->allocator(), allocation_, 0, data.data(), data.size()),
        "reading a buffer");
}

}  // namespace anygemm::vulkan
