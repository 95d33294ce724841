#include "backends/vulkan/driver_faults.h"

#include <algorithm>

#include "core/text.h"

namespace anygemm::vulkan {
namespace {

enum class Remedy { MatricesLast, NoMatrices, CompileWhenIdle };

struct Fault {
  std::vector<VkDriverId> drivers;
  bool (*applies)(const DriverIdentity&);  ///< Null for all that these drivers run.
  Remedy remedy;
  const char* what;
  const char* source;
};

const std::vector<Fault>& faults() {
  static const std::vector<Fault> table{
      {{VK_DRIVER_ID_AMD_PROPRIETARY, VK_DRIVER_ID_AMD_OPEN_SOURCE},
       [](const DriverIdentity& gpu) { return !gpu.mixed_sign_dot; },
       Remedy::MatricesLast,
       "before RDNA3, this driver emulates matrices",
       "ggml-org/ggml, ggml-vulkan.cpp"},
      {{VK_DRIVER_ID_INTEL_PROPRIETARY_WINDOWS, VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA},
       [](const DriverIdentity& gpu) { return gpu.min_subgroup_size < 16; },
       Remedy::MatricesLast,
       "before Xe2, matrices are slower than plain arithmetic",
       "ggml-org/ggml, ggml-vulkan.cpp"},
      {{VK_DRIVER_ID_ARM_PROPRIETARY},
       nullptr,
       Remedy::NoMatrices,
       "this driver counts a matrix's stride in components, not in the array's elements",
       "google/dawn, PhysicalDeviceVk.cpp"},
      {{VK_DRIVER_ID_QUALCOMM_PROPRIETARY},
       nullptr,
       Remedy::NoMatrices,
       "this driver miscompiles matrix loads from packed arrays",
       "Tencent/ncnn#6972"},
      {{VK_DRIVER_ID_NVIDIA_PROPRIETARY},
       nullptr,
       Remedy::CompileWhenIdle,
       "the GPU has hung, rarely, while some threads compiled and others submitted",
       "anygemm verify, on an H100 with driver 580.178.04"},
  };
  return table;
}

}  // namespace

void apply_known_faults(const DriverIdentity& identity, DeviceCaps& caps) {
  for (const Fault& fault : faults()) {
    if (std::ranges::count(fault.drivers, identity.driver) == 0 ||
        (fault.applies != nullptr && !fault.applies(identity))) {
      continue;
    }
    if (fault.remedy == Remedy::CompileWhenIdle) caps.compiles_only_when_idle = true;
    if (fault.remedy == Remedy::MatricesLast) caps.matrices_last = true;
    if (fault.remedy != Remedy::NoMatrices || caps.matrix_units.empty()) continue;
    caps.matrix_units.clear();
    caps.faults[Route::Matrix] = concat(fault.what, " (", fault.source, ")");
  }
}

}  // namespace anygemm::vulkan
