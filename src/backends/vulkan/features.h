// The optional Vulkan features that kernels can use: which to enable, and which were enabled.
#pragma once

#include "anygemm/vulkan.h"
#include "backends/vulkan/functions.h"

namespace anygemm::vulkan {

bool lists(const std::vector<VkExtensionProperties>& extensions, const char* name);

/// A physical device, and the Vulkan version that the application may use on it.
struct Adapter {
  Functions vk;
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  u32 version = 0;
  std::vector<VkExtensionProperties> extensions;

  Adapter(PFN_vkGetInstanceProcAddr entry, VkInstance instance, VkPhysicalDevice handle,
          u32 instance_version);
  bool offers(const char* extension) const { return lists(extensions, extension); }
};

struct Enabled {
  bool storage16 = false;
  bool float16 = false;
  bool int8 = false;
  bool int16 = false;
  bool int64 = false;
  bool addresses = false;
  bool callers_have_addresses = false;  ///< Not a feature, but the caller's word.
  bool integer_dot = false;
  bool memory_model = false;
  bool subgroup_size_control = false;
  bool full_subgroups = false;
  bool matrices = false;
  bool flexible_matrices = false;
  bool bfloat16 = false;
  bool statistics = false;
};

void query_wanted_features(const Adapter& adapter, ag_vk_features& features);

/// Reads both the per-extension structs and the per-version ones.
Enabled read_enabled_features(const Adapter& adapter, const VkDeviceCreateInfo& info,
                              bool callers_have_addresses);

}  // namespace anygemm::vulkan
