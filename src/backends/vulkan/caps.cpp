#include "backends/vulkan/caps.h"

#include <algorithm>

#include "backends/vulkan/driver_faults.h"

namespace anygemm::vulkan {
namespace {

template <class Struct>
Struct query(const Adapter& adapter, VkStructureType type) {
  Struct result{.sType = type};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &result};
  adapter.vk.GetPhysicalDeviceProperties2(adapter.handle, &properties);
  return result;
}

/// Vulkan itself does not say how wide a GPU is; three vendors' extensions do.
u32 count_cores(const Adapter& adapter) {
  if (adapter.offers(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
    return query<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
               adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
        .shaderSMCount;
  }
  if (adapter.offers(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) {
    return query<VkPhysicalDeviceShaderCoreProperties2AMD>(
               adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
        .activeComputeUnitCount;
  }
  if (adapter.offers(VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME)) {
    return query<VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM>(
               adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_PROPERTIES_ARM)
        .shaderCoreCount;
  }
  return kind_of(adapter.properties) == DeviceKind::Discrete ? 32 : 8;
}

u64 largest_buffer(const Adapter& adapter) {
  VkPhysicalDeviceMemoryProperties memory{};
  adapter.vk.GetPhysicalDeviceMemoryProperties(adapter.handle, &memory);
  const u64 heap = std::ranges::max(memory.memoryHeaps, {}, &VkMemoryHeap::size).size;
  if (adapter.version < VK_API_VERSION_1_3) return heap;
  return std::min(heap, query<VkPhysicalDeviceMaintenance4Properties>(
                            adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES)
                            .maxBufferSize);
}

/// Larger allocations often work, so callers may try them. The library's own never need to.
u64 largest_sure_allocation(const Adapter& adapter) {
  return query<VkPhysicalDeviceMaintenance3Properties>(
             adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
      .maxMemoryAllocationSize;
}

std::optional<DType> usable_type(VkComponentTypeKHR type, const Enabled& enabled) {
  const auto when = [](bool usable, DType result) {
    return usable ? std::optional(result) : std::nullopt;
  };
  switch (type) {
    case VK_COMPONENT_TYPE_FLOAT32_KHR: return DType::F32;
    case VK_COMPONENT_TYPE_SINT32_KHR: return DType::I32;
    case VK_COMPONENT_TYPE_FLOAT16_KHR: return when(enabled.float16, DType::F16);
    case VK_COMPONENT_TYPE_BFLOAT16_KHR:
      return when(enabled.bfloat16 && enabled.int16, DType::BF16);
    case VK_COMPONENT_TYPE_SINT8_KHR: return when(enabled.int8, DType::I8);
    default: return std::nullopt;
  }
}

std::vector<MatrixUnit> list_matrix_units(const Adapter& adapter, const Enabled& enabled) {
  using Listed = VkCooperativeMatrixPropertiesKHR;
  const auto query = [&](u32* count, Listed* items) {
    adapter.vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR(adapter.handle, count, items);
  };
  std::vector<MatrixUnit> units;
  for (const Listed& entry :
       enumerate<Listed>(query, {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR})) {
    const std::optional<DType> input = usable_type(entry.AType, enabled);
    const std::optional<DType> sum = usable_type(entry.CType, enabled);
    if (input && sum && entry.BType == entry.AType && entry.ResultType == entry.CType &&
        entry.scope == VK_SCOPE_SUBGROUP_KHR && entry.saturatingAccumulation == 0) {
      units.push_back({{entry.MSize, entry.NSize, entry.KSize}, *input, *sum});
    }
  }
  return preferred_units(units);
}

}  // namespace

DeviceKind kind_of(const VkPhysicalDeviceProperties& properties) {
  switch (properties.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return DeviceKind::Discrete;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return DeviceKind::Software;
    default: return DeviceKind::Integrated;
  }
}

bool can_pin_subgroup_size(const Adapter& adapter, const Enabled& enabled) {
  return enabled.subgroup_size_control &&
         (query<VkPhysicalDeviceSubgroupSizeControlProperties>(
              adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES)
              .requiredSubgroupSizeStages &
          VK_SHADER_STAGE_COMPUTE_BIT) != 0;
}

DeviceCaps query_caps(const Adapter& adapter, const Enabled& enabled) {
  const VkPhysicalDeviceLimits& limits = adapter.properties.limits;
  DeviceCaps caps{
      .name = adapter.properties.deviceName,
      .driver = std::to_string(adapter.properties.driverVersion),
      .kind = kind_of(adapter.properties),
      .cores = std::max(count_cores(adapter), 1U),
      .subgroup_size = query<VkPhysicalDeviceSubgroupProperties>(
                           adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)
                           .subgroupSize,
      .max_invocations =
          std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
      .max_shared_bytes = limits.maxComputeSharedMemorySize,
      .max_workgroups = limits.maxComputeWorkGroupCount[0],
      .max_bindings = limits.maxPerStageDescriptorStorageBuffers,
      .max_binding_bytes =
          std::min<u64>(limits.maxStorageBufferRange, largest_sure_allocation(adapter) / 2),
      .max_buffer_bytes = largest_buffer(adapter),
      .max_image_side = limits.maxImageDimension2D,
      .binding_alignment = static_cast<u32>(limits.minStorageBufferOffsetAlignment),
      .float16 = enabled.float16,
      .storage16 = enabled.storage16,
      .integer_dot = enabled.integer_dot,
      .weight_addresses = enabled.addresses,
      .operand_addresses = enabled.callers_have_addresses,
      .matrices_last = kind_of(adapter.properties) == DeviceKind::Integrated,
      .flexible_matrices = enabled.flexible_matrices};
  if (enabled.matrices && enabled.memory_model && enabled.full_subgroups) {
    caps.matrix_units = list_matrix_units(adapter, enabled);
  }
  if (adapter.version < VK_API_VERSION_1_2) return caps;

  const auto driver = query<VkPhysicalDeviceDriverProperties>(
      adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
  caps.driver = std::string(driver.driverName) + " " + driver.driverInfo;
  DriverIdentity identity{driver.driverID};
  if (adapter.version >= VK_API_VERSION_1_3) {
    const auto more = query<VkPhysicalDeviceVulkan13Properties>(
        adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES);
    identity.min_subgroup_size = more.minSubgroupSize;
    identity.mixed_sign_dot = more.integerDotProduct4x8BitPackedMixedSignednessAccelerated != 0;
  }
  apply_known_faults(identity, caps);
  return caps;
}

}  // namespace anygemm::vulkan
