#include "support/caller.h"

#include <algorithm>
#include <map>

namespace {

void require(VkResult result) {
  if (result < VK_SUCCESS) throw std::runtime_error("a Vulkan call of the test's own failed");
}

template <auto kFunction, int Caller::Counts::* kCount>
struct Spy;

template <class... Args, VkResult (*kFunction)(Args...), int Caller::Counts::* kCount>
struct Spy<kFunction, kCount> {
  static VkResult call(Args... args) {
    ++(Caller::counts().*kCount);
    return kFunction(args...);
  }
};

template <auto kFunction, int Caller::Counts::* kCount>
PFN_vkVoidFunction spy() {
  return reinterpret_cast<PFN_vkVoidFunction>(Spy<kFunction, kCount>::call);
}

PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
  using Counts = Caller::Counts;
  static const std::map<std::string, PFN_vkVoidFunction> spies{
      {"vkQueueSubmit", spy<vkQueueSubmit, &Counts::submissions>()},
      {"vkWaitForFences", spy<vkWaitForFences, &Counts::submissions>()},
      {"vkDeviceWaitIdle", spy<vkDeviceWaitIdle, &Counts::submissions>()},
      {"vkCreateComputePipelines", spy<vkCreateComputePipelines, &Counts::creations>()},
      {"vkAllocateMemory", spy<vkAllocateMemory, &Counts::creations>()},
      {"vkAllocateDescriptorSets", spy<vkAllocateDescriptorSets, &Counts::creations>()}};
  return spies.contains(name) ? spies.at(name) : vkGetDeviceProcAddr(device, name);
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
  for (const auto& [buffer, memory] : allocations_) {
    vkDestroyBuffer(device_, buffer, nullptr);
    vkFreeMemory(device_, memory, nullptr);
  }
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

Caller::Memory Caller::allocate(const ag::Device& device, const std::vector<float>& values) {
  auto& [buffer, memory] = allocations_.emplace_back();
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = values.size() * sizeof(float),
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  require(vkCreateBuffer(device_, &info, nullptr, &buffer));
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device_, buffer, &needs);
  VkPhysicalDeviceMemoryProperties kinds{};
  vkGetPhysicalDeviceMemoryProperties(adapter_.physical_device, &kinds);
  VkMemoryAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .allocationSize = needs.size};
  while ((kinds.memoryTypes[allocation.memoryTypeIndex].propertyFlags &
          VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
    ++allocation.memoryTypeIndex;
  }
  require(vkAllocateMemory(device_, &allocation, nullptr, &memory));
  require(vkBindBufferMemory(device_, buffer, memory, 0));
  void* mapped = nullptr;
  require(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  std::ranges::copy(values, static_cast<float*>(mapped));

  ag_buffer* wrapped = nullptr;
  ag::check(ag_vk_buffer_wrap(device.get(), buffer, info.size, &wrapped));
  return {buffer, {static_cast<float*>(mapped), values.size()}, ag::Buffer(wrapped)};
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
