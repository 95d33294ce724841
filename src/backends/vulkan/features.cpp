#include "backends/vulkan/features.h"

#include <algorithm>
#include <string_view>

#include "core/error.h"

namespace anygemm::vulkan {
namespace {

template <class Struct>
const Struct& as(const VkBaseInStructure* link) {
  return *reinterpret_cast<const Struct*>(link);
}

void read_core(const VkPhysicalDeviceFeatures& features, Enabled& enabled) {
  enabled.int16 = features.shaderInt16 != 0;
  enabled.int64 = features.shaderInt64 != 0;
}

template <class Features>
void read_small_types(const Features& features, Enabled& enabled) {
  enabled.float16 = features.shaderFloat16 != 0;
  enabled.int8 = features.shaderInt8 != 0;
}

template <class Features>
void read_subgroups(const Features& features, Enabled& enabled) {
  enabled.subgroup_size_control = features.subgroupSizeControl != 0;
  enabled.full_subgroups = features.computeFullSubgroups != 0;
}

void read_link(const VkBaseInStructure* link, Enabled& enabled) {
  switch (link->sType) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2:
      read_core(as<VkPhysicalDeviceFeatures2>(link).features, enabled);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES:
      enabled.storage16 = as<VkPhysicalDeviceVulkan11Features>(link).storageBuffer16BitAccess != 0;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES:
      enabled.storage16 =
          as<VkPhysicalDevice16BitStorageFeatures>(link).storageBuffer16BitAccess != 0;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES:
      read_small_types(as<VkPhysicalDeviceVulkan12Features>(link), enabled);
      enabled.memory_model = as<VkPhysicalDeviceVulkan12Features>(link).vulkanMemoryModel != 0;
      enabled.addresses = as<VkPhysicalDeviceVulkan12Features>(link).bufferDeviceAddress != 0;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES:
      enabled.addresses =
          as<VkPhysicalDeviceBufferDeviceAddressFeatures>(link).bufferDeviceAddress != 0;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES:
      read_small_types(as<VkPhysicalDeviceShaderFloat16Int8Features>(link), enabled);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES:
      enabled.memory_model =
          as<VkPhysicalDeviceVulkanMemoryModelFeatures>(link).vulkanMemoryModel != 0;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES:
      read_subgroups(as<VkPhysicalDeviceVulkan13Features>(link), enabled);
      enabled.integer_dot = as<VkPhysicalDeviceVulkan13Features>(link).shaderIntegerDotProduct != 0;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES:
      read_subgroups(as<VkPhysicalDeviceSubgroupSizeControlFeatures>(link), enabled);
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES:
      enabled.integer_dot =
          as<VkPhysicalDeviceShaderIntegerDotProductFeatures>(link).shaderIntegerDotProduct != 0;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR:
      enabled.matrices =
          as<VkPhysicalDeviceCooperativeMatrixFeaturesKHR>(link).cooperativeMatrix != 0;
      break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR: {
      const auto& features = as<VkPhysicalDeviceShaderBfloat16FeaturesKHR>(link);
      enabled.bfloat16 =
          features.shaderBFloat16Type != 0 && features.shaderBFloat16CooperativeMatrix != 0;
      break;
    }
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR:
      enabled.statistics = as<VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR>(link)
                               .pipelineExecutableInfo != 0;
      break;
    default: break;
  }
}

}  // namespace

Adapter::Adapter(PFN_vkGetInstanceProcAddr entry, VkInstance instance, VkPhysicalDevice handle,
                 u32 instance_version)
    : vk(entry, instance), instance(instance), handle(handle) {
  vk.GetPhysicalDeviceProperties(handle, &properties);
  version = std::min(instance_version, properties.apiVersion);
  if (version < VK_API_VERSION_1_1) {
    fail(Status::Unsupported, "anygemm needs Vulkan 1.1, and ", properties.deviceName,
         " or its instance has 1.0");
  }
  extensions = enumerate<VkExtensionProperties>([&](u32* count, VkExtensionProperties* items) {
    vk.EnumerateDeviceExtensionProperties(handle, nullptr, count, items);
  });
}

bool lists(const std::vector<VkExtensionProperties>& extensions, const char* name) {
  return std::ranges::any_of(extensions, [&](const VkExtensionProperties& extension) {
    return std::string_view(extension.extensionName) == name;
  });
}

void query_wanted_features(const Adapter& adapter, ag_vk_features& features) {
  constexpr u32 kNeverCore = std::numeric_limits<u32>::max();
  features = {.core = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2}};
  const auto want = [&](auto& link, VkStructureType type, u32 core_since, const char* extension) {
    link.sType = type;
    if (adapter.version < core_since) {
      if (!adapter.offers(extension)) return;
      features.extensions[features.extension_count++] = extension;
    }
    chain(features.core, link);
  };
  want(features.storage16, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
       VK_API_VERSION_1_1, VK_KHR_16BIT_STORAGE_EXTENSION_NAME);
  want(features.float16_int8, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
       VK_API_VERSION_1_2, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME);
  want(features.memory_model, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
       VK_API_VERSION_1_2, VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME);
  want(features.subgroup_size, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
       VK_API_VERSION_1_3, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  want(features.integer_dot, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES,
       VK_API_VERSION_1_3, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME);
  want(features.matrices, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
       kNeverCore, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  want(features.bfloat16, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR,
       kNeverCore, VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME);
  if (adapter.version >= VK_API_VERSION_1_2) {
    features.addresses.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES;
    chain(features.core, features.addresses);
  }
  adapter.vk.GetPhysicalDeviceFeatures2(adapter.handle, &features.core);

  // The query turned on all that the device has. Robustness, in particular, costs time.
  features.core.features = {.shaderInt64 = features.core.features.shaderInt64,
                            .shaderInt16 = features.core.features.shaderInt16};
  features.matrices.cooperativeMatrixRobustBufferAccess = VK_FALSE;
  features.addresses.bufferDeviceAddressCaptureReplay = VK_FALSE;
  features.addresses.bufferDeviceAddressMultiDevice = VK_FALSE;
}

Enabled read_enabled_features(const Adapter& adapter, const VkDeviceCreateInfo& info,
                              bool callers_have_addresses) {
  Enabled enabled;
  if (info.pEnabledFeatures != nullptr) read_core(*info.pEnabledFeatures, enabled);
  for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link != nullptr;
       link = link->pNext) {
    read_link(link, enabled);
  }
  // Pointers need 64-bit arithmetic, which integrated GPUs often emulate.
  enabled.addresses = enabled.addresses && enabled.int64 && adapter.version >= VK_API_VERSION_1_2 &&
                      adapter.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  enabled.callers_have_addresses = enabled.addresses && callers_have_addresses;
  return enabled;
}

}  // namespace anygemm::vulkan
