#include "backends/webgpu/native/dawn.h"

#include <span>

namespace anygemm::webgpu::dawn {

#ifdef WGPU_ADAPTER_PROPERTIES_SUBGROUP_MATRIX_CONFIGS_INIT

namespace {

/// Unsigned types come out as ones that no kernel asks for.
DType type_of(WGPUSubgroupMatrixComponentType type) {
  switch (type) {
    case WGPUSubgroupMatrixComponentType_F32: return DType::F32;
    case WGPUSubgroupMatrixComponentType_F16: return DType::F16;
    case WGPUSubgroupMatrixComponentType_I32: return DType::I32;
    case WGPUSubgroupMatrixComponentType_I8: return DType::I8;
    default: return DType::U8;
  }
}

}  // namespace

WGPUChainedStruct* toggles() {
  // Subgroup matrices count as unsafe only because their design may change. Robustness stays on.
  static constexpr std::array kOn{"allow_unsafe_apis", "vulkan_enable_f16_on_nvidia"};
  static constexpr std::array kOff{"timestamp_quantization"};
  static WGPUDawnTogglesDescriptor descriptor{
      {nullptr, WGPUSType_DawnTogglesDescriptor}, kOn.size(), kOn.data(), kOff.size(), kOff.data()};
  return &descriptor.chain;
}

std::vector<MatrixUnit> enable_matrices(WGPUAdapter adapter,
                                        std::vector<WGPUFeatureName>& features) {
  if (wgpuAdapterHasFeature(adapter, WGPUFeatureName_ChromiumExperimentalSubgroupMatrix) == 0) {
    return {};
  }
  features.push_back(WGPUFeatureName_ChromiumExperimentalSubgroupMatrix);
  WGPUAdapterPropertiesSubgroupMatrixConfigs listed =
      WGPU_ADAPTER_PROPERTIES_SUBGROUP_MATRIX_CONFIGS_INIT;
  WGPUAdapterInfo info{&listed.chain};
  wgpuAdapterGetInfo(adapter, &info);
  std::vector<MatrixUnit> units;
  for (const WGPUSubgroupMatrixConfig& config : std::span(listed.configs, listed.configCount)) {
    units.push_back({{config.M, config.N, config.K},
                     type_of(config.componentType),
                     type_of(config.resultComponentType)});
  }
  wgpuAdapterPropertiesSubgroupMatrixConfigsFreeMembers(listed);
  wgpuAdapterInfoFreeMembers(info);
  return units;
}

#else

WGPUChainedStruct* toggles() { return nullptr; }

std::vector<MatrixUnit> enable_matrices(WGPUAdapter /*adapter*/,
                                        std::vector<WGPUFeatureName>& /*features*/) {
  return {};
}

#endif

}  // namespace anygemm::webgpu::dawn
