// The C ABI: the caller's own Vulkan objects.
#include "api/calibration.h"
#include "api/handles.h"
#include "backends/vulkan/queue.h"
#include "backends/vulkan/vulkan_backend.h"

using namespace anygemm;

namespace {

vulkan::VulkanBackend& backend_of(const Device& device) {
  return backend_as<vulkan::VulkanBackend>(device, "Vulkan");
}

vulkan::Adapter to_adapter(const ag_vk_adapter* adapter) {
  const ag_vk_adapter& given = deref(adapter, "adapter");
  require(given.get_instance_proc_addr != nullptr, "adapter.get_instance_proc_addr is NULL");
  require(given.instance != VK_NULL_HANDLE, "adapter.instance is NULL");
  require(given.physical_device != VK_NULL_HANDLE, "adapter.physical_device is NULL");
  return {given.get_instance_proc_addr, given.instance, given.physical_device, given.api_version};
}

}  // namespace

ag_status ag_vk_query_features(const ag_vk_adapter* adapter, ag_vk_features* features) {
  return guard([&] { query_wanted_features(to_adapter(adapter), deref(features, "features")); });
}

ag_status ag_vk_device_borrow(const ag_vk_device* borrowed, const ag_device_options* options,
                              ag_device** device) {
  return guard([&] {
    const vulkan::Adapter adapter = to_adapter(&deref(borrowed, "borrowed").adapter);
    require(borrowed->handle != VK_NULL_HANDLE, "the VkDevice is NULL");
    const vulkan::Enabled enabled =
        read_enabled_features(adapter, deref(borrowed->create_info, "create_info"),
                              borrowed->buffers_have_addresses != 0);
    auto context = std::make_shared<vulkan::Context>(adapter, borrowed->handle, enabled, nullptr);
    hand_over(make_device(std::make_unique<vulkan::VulkanBackend>(context), nullptr, options),
              device, "device");
  });
}

ag_status ag_vk_device_calibrate(ag_device* device, VkQueue queue, uint32_t queue_family) {
  return guard([&] {
    Device& self = *deref(device, "device").device;
    const vulkan::ContextPtr& context = backend_of(self).context();
    const auto families = vulkan::queue_families(context->adapter());
    require(queue != VK_NULL_HANDLE, "queue is NULL");
    require(queue_family < families.size() &&
                (families[queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0,
            "queue_family is ", queue_family, ", which is not a compute family");
    calibrate(self, *vulkan::open_queue(context, queue, queue_family));
  });
}

ag_status ag_vk_buffer_wrap(ag_device* device, VkBuffer handle, uint64_t size, ag_buffer** buffer) {
  return guard([&] {
    require(handle != VK_NULL_HANDLE, "the VkBuffer is NULL");
    require(size != VK_WHOLE_SIZE, "size is VK_WHOLE_SIZE; give the buffer's size in bytes");
    backend_of(*deref(device, "device").device);
    hand_over({device->device, std::make_shared<vulkan::Buffer>(handle, size)}, buffer, "buffer");
  });
}

ag_status ag_vk_image_wrap(ag_device* device, const ag_vk_image* image, ag_buffer** buffer) {
  return guard([&] {
    const auto [view, view_type, format, extent, layout] = deref(image, "image");
    backend_of(*deref(device, "device").device);
    require(view != VK_NULL_HANDLE, "the VkImageView is NULL");
    require(view_type == VK_IMAGE_VIEW_TYPE_2D || view_type == VK_IMAGE_VIEW_TYPE_3D,
            "the view is neither 2D nor 3D");
    require(format == VK_FORMAT_R32G32B32A32_SFLOAT || format == VK_FORMAT_R16G16B16A16_SFLOAT,
            "the format is ", static_cast<int>(format), "; expected RGBA of 16- or 32-bit floats");
    const Texels texels{format == VK_FORMAT_R16G16B16A16_SFLOAT ? DType::F16 : DType::F32,
                        view_type == VK_IMAGE_VIEW_TYPE_2D ? 2U : 3U,
                        extent.width,
                        extent.height,
                        extent.depth,
                        layout == VK_IMAGE_LAYOUT_GENERAL};
    hand_over({device->device, std::make_shared<vulkan::ImageBuffer>(view, layout, texels)}, buffer,
              "buffer");
  });
}

ag_status ag_vk_job_record(const ag_job* job, VkCommandBuffer commands) {
  return guard([&] {
    require(commands != VK_NULL_HANDLE, "the VkCommandBuffer is NULL");
    backend_of(*deref(job, "job").device);
    vulkan::record(job->steps, commands);
  });
}
