#pragma once

#include <functional>

#include "anygemm/anygemm.hpp"
#include "anygemm/vulkan.h"

/// An application with its own Vulkan device, which counts what anygemm does with it.
class Caller {
 public:
  enum class Features { None, Wanted };

  struct Counts {
    int submissions = 0;  ///< Waits count too.
    int creations = 0;    ///< Of any object.
  };

  /// One of the driver's calls fails, after so many others.
  struct Fault {
    int calls_left = -1;  ///< Never reaches 0 from below.
    VkResult result = VK_SUCCESS;
  };

  struct Image {
    VkImage handle;
    VkExtent3D extent;
    size_t bytes;
    ag::Buffer buffer;
  };

  /// Host-visible memory, and anygemm's handle on it.
  struct Memory {
    VkBuffer handle;
    std::span<float> floats;
    ag::Buffer buffer;
  };

  explicit Caller(Features features);
  Caller(const Caller&) = delete;
  ~Caller();

  static Counts& counts();
  static Fault& fault();
  VkQueue queue() const { return queue_; }

  ag::Device borrow() const;
  void calibrate(const ag::Device& device) const;
  Memory allocate(const ag::Device& device, const std::vector<float>& values);
  /// It is 3D if it has several layers.
  Image make_image(const ag::Device& device, ag_type type, VkExtent3D extent,
                   std::span<const std::byte> texels);
  std::vector<std::byte> read(const Image& image);
  /// Records one command buffer, submits it, and waits.
  void submit(const std::function<void(VkCommandBuffer)>& record) const;

 private:
  VkDeviceMemory reserve(const VkMemoryRequirements& needs);
  std::pair<VkBuffer, std::span<std::byte>> make_buffer(std::span<const std::byte> contents);

  ag_vk_adapter adapter_{};
  ag_vk_features features_{};
  VkDeviceQueueCreateInfo queue_info_{};
  VkDeviceCreateInfo info_{};
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::vector<std::function<void()>> cleanups_;
};

/// Orders all that came before against all that follows.
void record_barrier(VkCommandBuffer commands);
