/* The standard header, and the few of Dawn's additions that anygemm uses. The Dawn that the tests
 * run on comes with no header. One build then serves both implementations: wgpu-native lists no
 * such feature, and skips the structs that it does not know. */
#ifndef ANYGEMM_TESTS_DAWN_WEBGPU_H
#define ANYGEMM_TESTS_DAWN_WEBGPU_H

#include <webgpu.h>

#define WGPUSType_DawnTogglesDescriptor ((WGPUSType)0x0005000A)
#define WGPUFeatureName_ChromiumExperimentalSubgroupMatrix ((WGPUFeatureName)0x00050034)
#define WGPU_ADAPTER_PROPERTIES_SUBGROUP_MATRIX_CONFIGS_INIT \
  {{NULL, (WGPUSType)0x0005003B}, 0, NULL}

typedef struct {
  WGPUChainedStruct chain;
  size_t enabledToggleCount;
  const char* const* enabledToggles;
  size_t disabledToggleCount;
  const char* const* disabledToggles;
} WGPUDawnTogglesDescriptor;

typedef enum {
  WGPUSubgroupMatrixComponentType_F32 = 1,
  WGPUSubgroupMatrixComponentType_F16 = 2,
  WGPUSubgroupMatrixComponentType_I32 = 4,
  WGPUSubgroupMatrixComponentType_I8 = 6
} WGPUSubgroupMatrixComponentType;

typedef struct {
  WGPUSubgroupMatrixComponentType componentType, resultComponentType;
  uint32_t M, N, K;
  uint32_t unread[2];
} WGPUSubgroupMatrixConfig;

typedef struct {
  WGPUChainedStruct chain;
  size_t configCount;
  const WGPUSubgroupMatrixConfig* configs;
} WGPUAdapterPropertiesSubgroupMatrixConfigs;

#ifdef __cplusplus
extern "C" {
#endif

/* Weak, since wgpu-native lacks it. */
__attribute__((weak)) void wgpuAdapterPropertiesSubgroupMatrixConfigsFreeMembers(
    WGPUAdapterPropertiesSubgroupMatrixConfigs configs);

#ifdef __cplusplus
}
#endif

#endif
