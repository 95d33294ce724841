// What is known to be wrong with drivers. Calibration looks for the rest.
#pragma once

#include <vulkan/vulkan_core.h>

#include "core/caps.h"

namespace anygemm::vulkan {

/// What tells drivers and architectures apart. Names do not, reliably.
struct DriverIdentity {
  VkDriverId driver{};
  u32 min_subgroup_size = 0;
  bool mixed_sign_dot = false;  ///< Whether dot products of signed by unsigned bytes are fast.
};

void apply_known_faults(const DriverIdentity& identity, DeviceCaps& caps);

}  // namespace anygemm::vulkan
