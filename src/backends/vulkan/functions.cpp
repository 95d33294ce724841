#include "backends/vulkan/functions.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "core/error.h"

namespace anygemm::vulkan {

Functions::Functions(PFN_vkGetInstanceProcAddr entry, VkInstance instance)
    : GetInstanceProcAddr(entry) {
#define ANYGEMM_LOAD(name) name = reinterpret_cast<PFN_vk##name>(entry(instance, "vk" #name));
  ANYGEMM_INSTANCE_FUNCTIONS(ANYGEMM_LOAD)
#undef ANYGEMM_LOAD
}

void Functions::load(VkDevice device) {
#define ANYGEMM_LOAD(name) \
  name = reinterpret_cast<PFN_vk##name>(GetDeviceProcAddr(device, "vk" #name));
  ANYGEMM_DEVICE_FUNCTIONS(ANYGEMM_LOAD)
#undef ANYGEMM_LOAD
}

PFN_vkGetInstanceProcAddr open_loader() {
  // The loader stays open for the life of the process: drivers do not survive being unloaded.
#ifdef _WIN32
  static const HMODULE loader = LoadLibraryA("vulkan-1.dll");
  const auto find = GetProcAddress;
#else
#if defined(__APPLE__)
  constexpr const char* kLoader = "libvulkan.1.dylib";
#elif defined(__ANDROID__)
  constexpr const char* kLoader = "libvulkan.so";
#else
  constexpr const char* kLoader = "libvulkan.so.1";
#endif
  static void* const loader = dlopen(kLoader, RTLD_NOW | RTLD_LOCAL);
  const auto find = dlsym;
#endif
  if (loader == nullptr) fail_without_driver("the Vulkan loader was not found");
  // By way of a function of no arguments, the one type that MinGW casts without a warning.
  const auto entry = reinterpret_cast<PFN_vkVoidFunction>(find(loader, "vkGetInstanceProcAddr"));
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

void fail_without_driver(const char* symptom) {
  fail(Status::NoDevice, symptom,
       ". Install your GPU vendor's Vulkan driver and the loader. On Debian or Ubuntu: "
       "apt install libvulkan1 mesa-vulkan-drivers. On macOS: MoltenVK, from the Vulkan SDK. "
       "Without a GPU: mesa-lavapipe and libvulkan-loader, from conda-forge");
}

void check(VkResult result, const char* action) {
  switch (result) {
    case VK_SUCCESS: return;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: fail(Status::OutOfMemory, "out of memory while ", action);
    case VK_TIMEOUT: fail(Status::DeviceLost, "the device stopped answering while ", action);
    case VK_ERROR_DEVICE_LOST: fail(Status::DeviceLost, "the device was lost while ", action);
    default: fail(Status::Internal, "Vulkan error ", static_cast<int>(result), " while ", action);
  }
}

}  // namespace anygemm::vulkan
