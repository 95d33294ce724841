/* anygemm on the caller's own Vulkan device.
 *
 * The library then uses only features that the caller enabled, and never submits or waits, except
 * in ag_vk_device_calibrate. Destroy all of anygemm's objects before the VkDevice.
 */
#ifndef ANYGEMM_VULKAN_H
#define ANYGEMM_VULKAN_H

#include <vulkan/vulkan_core.h>

#include "anygemm/anygemm.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ag_vk_adapter {
  PFN_vkGetInstanceProcAddr get_instance_proc_addr;
  VkInstance instance;
  uint32_t api_version; /* The instance's VkApplicationInfo::apiVersion: 1.1 or later. */
  VkPhysicalDevice physical_device;
} ag_vk_adapter;

enum { AG_VK_MAX_EXTENSIONS = 16 };

/* What to enable for anygemm to run at its best; none of it is required. `core` heads a chain
 * through the other structs, so do not copy or move this. Put `core` in VkDeviceCreateInfo's
 * pNext, or copy the fields into your own VkPhysicalDeviceVulkan1xFeatures. */
typedef struct ag_vk_features {
  VkPhysicalDeviceFeatures2 core;
  VkPhysicalDevice16BitStorageFeatures storage16;
  VkPhysicalDeviceShaderFloat16Int8Features float16_int8;
  VkPhysicalDeviceVulkanMemoryModelFeatures memory_model;
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroup_size;
  VkPhysicalDeviceShaderIntegerDotProductFeatures integer_dot;
  VkPhysicalDeviceBufferDeviceAddressFeatures addresses;
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices;
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bfloat16;
  uint32_t extension_count;
  const char* extensions[AG_VK_MAX_EXTENSIONS];
} ag_vk_features;

AG_API ag_status ag_vk_query_features(const ag_vk_adapter* adapter, ag_vk_features* features);

typedef struct ag_vk_device {
  ag_vk_adapter adapter;
  VkDevice handle;
  const VkDeviceCreateInfo* create_info; /* What it was made with. Read only while borrowing. */
  /* Promises that every wrapped buffer has VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, and an
   * address that is a multiple of 16. It is faster. */
  VkBool32 buffers_have_addresses;
} ag_vk_device;

/* `options` may be NULL, and its index is ignored. */
AG_API ag_status ag_vk_device_borrow(const ag_vk_device* borrowed, const ag_device_options* options,
                                     ag_device** device);

/* Learns how the matrix units spread data over lanes, and checks them on known answers. Plans made
 * afterwards are faster. It submits to `queue` and waits, so use that queue for nothing else
 * meanwhile. */
AG_API ag_status ag_vk_device_calibrate(ag_device* device, VkQueue queue, uint32_t queue_family);

/* Refers to a buffer with storage usage, of `size` bytes. It stays the caller's, who keeps it
 * alive while jobs that use it are in flight. */
AG_API ag_status ag_vk_buffer_wrap(ag_device* device, VkBuffer handle, uint64_t size,
                                   ag_buffer** buffer);

typedef struct ag_vk_image {
  VkImageView view;
  VkImageViewType view_type; /* 2D or 3D. */
  VkFormat format;           /* R32G32B32A32_SFLOAT or R16G16B16A16_SFLOAT. */
  VkExtent3D extent;
  VkImageLayout layout; /* That it has whenever a job runs. */
} ag_vk_image;

/* The same for an image, to pass where an ag_matrix's storage asks for one. An input needs sampled
 * usage. An output needs storage usage and the GENERAL layout. */
AG_API ag_status ag_vk_image_wrap(ag_device* device, const ag_vk_image* image, ag_buffer** buffer);

/* Records the job. This compiles and allocates nothing. Keep the job until the GPU has run it.
 *
 * A job reads and writes its buffers in the compute shader stage. It has the barriers that it
 * needs inside, and none around it: order it against other work on its buffers yourself. That
 * includes the job that packed its weights, and other runs that share its workspace. It replaces
 * the bound compute pipeline, descriptor set 0 and the push constants.
 *
 * Weights and a job's own workspace belong to the queue family that first uses them. */
AG_API ag_status ag_vk_job_record(const ag_job* job, VkCommandBuffer commands);

#ifdef __cplusplus
}
#endif

#endif
