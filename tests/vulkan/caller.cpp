#include "vulkan/caller.h"

#include <algorithm>
#include <bit>
#include <map>

namespace {

void require(VkResult result) {
  if (result < VK_SUCCESS) throw std::runtime_error("a Vulkan call of the test's own failed");
}

using Count = int Caller::Counts::*;

template <auto kFunction, Count kCount>
struct Spy;

template <class... Args, VkResult (*kFunction)(Args...), Count kCount>
struct Spy<kFunction, kCount> {
  static VkResult call(Args... args) {
    ++(Caller::counts().*kCount);
    return Caller::fault().calls_left-- == 0 ? Caller::fault().result : kFunction(args...);
  }
};

PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
#define SPY(function, count)                                                                     \
  {                                                                                              \
    #function, reinterpret_cast<PFN_vkVoidFunction>(Spy<function, &Caller::Counts::count>::call) \
  }
  static const std::map<std::string, PFN_vkVoidFunction> spies{
      SPY(vkQueueSubmit, submissions),
      SPY(vkDeviceWaitIdle, submissions),
      SPY(vkWaitForFences, submissions),
      SPY(vkCreateComputePipelines, creations),
      SPY(vkCreateShaderModule, creations),
      SPY(vkAllocateMemory, creations),
      SPY(vkAllocateDescriptorSets, creations),
      SPY(vkCreateDescriptorPool, creations),
      SPY(vkCreateDescriptorSetLayout, creations),
      SPY(vkCreatePipelineLayout, creations),
      SPY(vkCreatePipelineCache, creations),
      SPY(vkGetPipelineCacheData, creations),
      SPY(vkCreateBuffer, creations),
      SPY(vkCreateImage, creations),
      SPY(vkCreateImageView, creations),
      SPY(vkCreateFence, creations),
      SPY(vkCreateCommandPool, creations),
      SPY(vkAllocateCommandBuffers, creations),
      SPY(vkMapMemory, creations)};
#undef SPY
  return spies.contains(name) ? spies.at(name) : vkGetDeviceProcAddr(device, name);
}

VkBufferImageCopy whole(VkExtent3D extent) {
  return {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = extent};
}

PFN_vkVoidFunction instance_function(VkInstance instance, const char* name) {
  if (std::string_view(name) != "vkGetDeviceProcAddr") return vkGetInstanceProcAddr(instance, name);
  return reinterpret_cast<PFN_vkVoidFunction>(device_function);
}

}  // namespace

Caller::Counts& Caller::counts() {
  static thread_local Counts counts;
  return counts;
}

Caller::Fault& Caller::fault() {
  static thread_local Fault fault;
  return fault;
}

Caller::Caller(Features features) {
  static constexpr float kPriority = 1;
  adapter_.get_instance_proc_addr = instance_function;
  adapter_.api_version = features == Features::None ? VK_API_VERSION_1_1 : VK_API_VERSION_1_3;
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = adapter_.api_version};
  const VkInstanceCreateInfo instance{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                      .pApplicationInfo = &application};
  require(vkCreateInstance(&instance, nullptr, &adapter_.instance));
  uint32_t count = 1;
  require(vkEnumeratePhysicalDevices(adapter_.instance, &count, &adapter_.physical_device));

  queue_info_ = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                 .queueCount = 1,
                 .pQueuePriorities = &kPriority};
  info_ = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
           .queueCreateInfoCount = 1,
           .pQueueCreateInfos = &queue_info_};
  if (features == Features::Wanted) {
    ag::check(ag_vk_query_features(&adapter_, &features_));
    info_.pNext = &features_.core;
    info_.enabledExtensionCount = features_.extension_count;
    info_.ppEnabledExtensionNames = features_.extensions;
  }
  require(vkCreateDevice(adapter_.physical_device, &info_, nullptr, &device_));
  vkGetDeviceQueue(device_, 0, 0, &queue_);
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  require(vkCreateCommandPool(device_, &pool, nullptr, &pool_));
  counts() = {};
}

Caller::~Caller() {
  for (const auto& cleanup : cleanups_) cleanup();
  vkDestroyCommandPool(device_, pool_, nullptr);
  vkDestroyDevice(device_, nullptr);
  vkDestroyInstance(adapter_.instance, nullptr);
}

ag::Device Caller::borrow() const {
  const ag_vk_device borrowed{adapter_, device_, &info_};
  ag_device* device = nullptr;
  ag::check(ag_vk_device_borrow(&borrowed, nullptr, &device));
  return ag::Device(device);
}

void Caller::calibrate(const ag::Device& device) const {
  ag::check(ag_vk_device_calibrate(device.get(), queue_, 0));
}

VkDeviceMemory Caller::reserve(const VkMemoryRequirements& needs) {
  VkPhysicalDeviceMemoryProperties kinds{};
  vkGetPhysicalDeviceMemoryProperties(adapter_.physical_device, &kinds);
  // Memory that the host can map, if that is allowed.
  uint32_t chosen = std::countr_zero(needs.memoryTypeBits);
  for (uint32_t i = 0; i < kinds.memoryTypeCount; ++i) {
    const bool mappable =
        (kinds.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
    if (mappable && (needs.memoryTypeBits >> i & 1) != 0) chosen = i;
  }
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                  chosen};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  require(vkAllocateMemory(device_, &info, nullptr, &memory));
  cleanups_.emplace_back([=, this] { vkFreeMemory(device_, memory, nullptr); });
  return memory;
}

std::pair<VkBuffer, std::span<std::byte>> Caller::make_buffer(std::span<const std::byte> contents) {
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = contents.size(),
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  require(vkCreateBuffer(device_, &info, nullptr, &buffer));
  cleanups_.emplace_back([=, this] { vkDestroyBuffer(device_, buffer, nullptr); });
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device_, buffer, &needs);
  VkDeviceMemory memory = reserve(needs);
  require(vkBindBufferMemory(device_, buffer, memory, 0));
  void* mapped = nullptr;
  require(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  const std::span bytes(static_cast<std::byte*>(mapped), contents.size());
  std::ranges::copy(contents, bytes.begin());
  return {buffer, bytes};
}

Caller::Memory Caller::allocate(const ag::Device& device, const std::vector<float>& values) {
  const auto [buffer, bytes] = make_buffer(std::as_bytes(std::span(values)));
  ag_buffer* wrapped = nullptr;
  ag::check(ag_vk_buffer_wrap(device.get(), buffer, bytes.size(), &wrapped));
  return {buffer, {reinterpret_cast<float*>(bytes.data()), values.size()}, ag::Buffer(wrapped)};
}

Caller::Image Caller::make_image(const ag::Device& device, ag_type type, VkExtent3D extent,
                                 std::span<const std::byte> texels) {
  constexpr VkImageSubresourceRange kAll{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  ag_vk_image given{
      .view_type = extent.depth > 1 ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D,
      .format = type == AG_F16 ? VK_FORMAT_R16G16B16A16_SFLOAT : VK_FORMAT_R32G32B32A32_SFLOAT,
      .extent = extent,
      .layout = VK_IMAGE_LAYOUT_GENERAL};
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                               .format = given.format,
                               .extent = extent,
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                                        VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                        VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  VkImage image = VK_NULL_HANDLE;
  require(vkCreateImage(device_, &info, nullptr, &image));
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(device_, image, &needs);
  require(vkBindImageMemory(device_, image, reserve(needs), 0));
  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image,
                                   .viewType = given.view_type,
                                   .format = given.format,
                                   .subresourceRange = kAll};
  require(vkCreateImageView(device_, &view, nullptr, &given.view));
  cleanups_.emplace_back([=, this] {
    vkDestroyImageView(device_, given.view, nullptr);
    vkDestroyImage(device_, image, nullptr);
  });

  VkBuffer source = make_buffer(texels).first;
  submit([&](VkCommandBuffer commands) {
    const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                       .newLayout = given.layout,
                                       .image = image,
                                       .subresourceRange = kAll};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0, nullptr, 1, &barrier);
    const VkBufferImageCopy region = whole(extent);
    vkCmdCopyBufferToImage(commands, source, image, given.layout, 1, &region);
  });
  ag_buffer* wrapped = nullptr;
  ag::check(ag_vk_image_wrap(device.get(), &given, &wrapped));
  return {image, extent, texels.size(), ag::Buffer(wrapped)};
}

std::vector<std::byte> Caller::read(const Image& image) {
  const auto [buffer, bytes] = make_buffer(std::vector<std::byte>(image.bytes));
  const VkBufferImageCopy region = whole(image.extent);
  submit([&](VkCommandBuffer commands) {
    vkCmdCopyImageToBuffer(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &region);
  });
  return {bytes.begin(), bytes.end()};
}

void Caller::submit(const std::function<void(VkCommandBuffer)>& record) const {
  const VkCommandBufferAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool_,
      .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  require(vkAllocateCommandBuffers(device_, &allocation, &commands));
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  require(vkBeginCommandBuffer(commands, &begin));
  record(commands);
  record_barrier(commands);
  require(vkEndCommandBuffer(commands));
  const VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &commands};
  require(vkQueueSubmit(queue_, 1, &submission, VK_NULL_HANDLE));
  require(vkQueueWaitIdle(queue_));
}

void record_barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &barrier, 0, nullptr, 0, nullptr);
}
