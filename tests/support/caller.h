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
    int creations = 0;    ///< Of pipelines, memory and descriptor sets.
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

  ag::Device borrow() const;
  void calibrate(const ag::Device& device) const;
  Memory allocate(const ag::Device& device, const std::vector<float>& values);
  /// Records one command buffer, submits it, and waits.
  void submit(const std::function<void(VkCommandBuffer)>& record) const;

 private:
  ag_vk_adapter adapter_{};
  ag_vk_features features_{};
  VkDeviceQueueCreateInfo queue_info_{};
  VkDeviceCreateInfo info_{};
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::vector<std::pair<VkBuffer, VkDeviceMemory>> allocations_;
};

/// Orders all that came before against all that follows.
void record_barrier(VkCommandBuffer commands);
