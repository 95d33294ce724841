#include "backends/vulkan/own_device.h"

#include <algorithm>

#include "backends/vulkan/queue.h"
#include "backends/vulkan/vulkan_backend.h"
#include "core/error.h"

namespace anygemm::vulkan {
namespace {

constexpr u32 kApiVersion = VK_API_VERSION_1_3;

class Instance {
 public:
  Instance() : entry_(open_loader()) {
    const auto list = global<PFN_vkEnumerateInstanceExtensionProperties>(
        "vkEnumerateInstanceExtensionProperties");
    const auto offered = enumerate<VkExtensionProperties>(
        [&](u32* count, VkExtensionProperties* items) { list(nullptr, count, items); });
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pEngineName = "anygemm",
                                        .apiVersion = kApiVersion};
    VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application};
    // Without this, the loader hides MoltenVK.
    const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    if (lists(offered, portability)) {
      info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
      info.enabledExtensionCount = 1;
      info.ppEnabledExtensionNames = &portability;
    }
    const VkResult result =
        global<PFN_vkCreateInstance>("vkCreateInstance")(&info, nullptr, &handle_);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) fail_without_driver("no Vulkan driver was found");
    check(result, "creating a Vulkan instance");
  }
  Instance(const Instance&) = delete;
  ~Instance() { Functions(entry_, handle_).DestroyInstance(handle_, nullptr); }

  std::vector<Adapter> adapters() const {
    const Functions vk(entry_, handle_);
    std::vector<Adapter> adapters;
    for (VkPhysicalDevice device :
         enumerate<VkPhysicalDevice>([&](u32* count, VkPhysicalDevice* items) {
           vk.EnumeratePhysicalDevices(handle_, count, items);
         })) {
      VkPhysicalDeviceProperties properties{};
      vk.GetPhysicalDeviceProperties(device, &properties);
      if (properties.apiVersion >= VK_API_VERSION_1_1) {
        adapters.emplace_back(entry_, handle_, device, kApiVersion);
      }
    }
    if (adapters.empty()) fail_without_driver("no Vulkan 1.1 device was found");
    std::ranges::stable_sort(adapters, {}, [](const Adapter& a) { return kind_of(a.properties); });
    return adapters;
  }

 private:
  template <class Function>
  Function global(const char* name) const {
    return reinterpret_cast<Function>(entry_(VK_NULL_HANDLE, name));
  }

  PFN_vkGetInstanceProcAddr entry_;
  VkInstance handle_ = VK_NULL_HANDLE;
};

/// A family without graphics if there is one: on NVIDIA, the same kernels run faster there.
u32 choose_family(const Adapter& adapter) {
  const std::vector<VkQueueFamilyProperties> families = queue_families(adapter);
  const auto rank = [](const VkQueueFamilyProperties& family) {
    return std::pair((family.queueFlags & VK_QUEUE_COMPUTE_BIT) == 0,
                     (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0);
  };
  return std::ranges::min_element(families, {}, rank) - families.begin();
}

}  // namespace

std::vector<DeviceCaps> list_devices() {
  const Instance instance;
  std::vector<DeviceCaps> devices;
  for (const Adapter& adapter : instance.adapters()) {
    ag_vk_features features{};
    query_wanted_features(adapter, features);
    devices.push_back(
        query_caps(adapter, read_enabled_features(adapter, {.pNext = &features.core}, true)));
  }
  return devices;
}

OwnDevice open_device(u32 index) {
  const auto instance = std::make_shared<Instance>();
  const std::vector<Adapter> adapters = instance->adapters();
  const Adapter& adapter = device_at(adapters, index);

  ag_vk_features features{};
  query_wanted_features(adapter, features);
  std::vector<const char*> extensions(features.extensions,
                                      features.extensions + features.extension_count);
  if (const char* subset = "VK_KHR_portability_subset"; adapter.offers(subset)) {
    extensions.push_back(subset);
  }
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
      .pipelineExecutableInfo = VK_TRUE};
  if (adapter.offers(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
    chain(features.core, statistics);
  }

  // This lets a software device run the matrix shapes of other vendors' profiles.
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV flexible{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV,
      .cooperativeMatrixFlexibleDimensions = VK_TRUE};
  const bool emulates = kind_of(adapter.properties) == DeviceKind::Software &&
                        adapter.offers(VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME);
  if (emulates) {
    extensions.push_back(VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME);
    chain(features.core, flexible);
  }

  const float priority = 0.5F;
  const VkDeviceQueueCreateInfo queue_info{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = choose_family(adapter),
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features.core,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue_info,
                                .enabledExtensionCount = static_cast<u32>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = VK_NULL_HANDLE;
  check(adapter.vk.CreateDevice(adapter.handle, &info, nullptr, &device), "creating a device");
  Functions vk = adapter.vk;
  vk.load(device);
  // The deleter holds the instance, which must outlive the device.
  std::shared_ptr<void> owner(device, [instance, destroy = vk.DestroyDevice](VkDevice handle) {
    destroy(handle, nullptr);
  });

  Enabled enabled = read_enabled_features(adapter, info, true);
  enabled.flexible_matrices = emulates;
  const auto context = std::make_shared<Context>(adapter, device, enabled, std::move(owner));
  VkQueue queue = VK_NULL_HANDLE;
  vk.GetDeviceQueue(device, queue_info.queueFamilyIndex, 0, &queue);
  auto backend = std::make_unique<VulkanBackend>(context);
  if (backend->caps().compiles_only_when_idle) context->compile_only_when_idle(queue);
  return {std::move(backend), open_queue(context, queue, queue_info.queueFamilyIndex)};
}

}  // namespace anygemm::vulkan
