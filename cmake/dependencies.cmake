# Finds what the chosen parts need, and names all that is missing in one message.

set(missing "")
macro(anygemm_need found description)
  if(NOT ${found})
    string(APPEND missing "  ${description}\n")
  endif()
endmacro()

# The newest extension that the library names.
function(anygemm_has_bfloat16 result directory)
  file(STRINGS ${directory}/vulkan/vulkan_core.h lines REGEX "define VK_KHR_shader_bfloat16")
  if(NOT lines)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(glslang 16 CONFIG QUIET)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h VALIDATOR anygemm_has_bfloat16)
find_path(VMA_INCLUDE_DIR vk_mem_alloc.h PATH_SUFFIXES vma)
anygemm_need(glslang_FOUND "glslang 16 (conda-forge: glslang)")
anygemm_need(VULKAN_INCLUDE_DIR
  "Vulkan 1.4 headers with VK_KHR_shader_bfloat16 (conda-forge: libvulkan-headers)")
anygemm_need(VMA_INCLUDE_DIR "VulkanMemoryAllocator (conda-forge: vulkan-memory-allocator)")
set(glslang_targets glslang::glslang glslang::glslang-default-resource-limits)

if(ANYGEMM_WEBGPU)
  find_path(WEBGPU_INCLUDE_DIR webgpu/webgpu.h)
  find_library(WEBGPU_LIBRARY NAMES webgpu_dawn wgpu_native)
  anygemm_need(WEBGPU_INCLUDE_DIR "webgpu/webgpu.h, for ANYGEMM_WEBGPU (set WEBGPU_INCLUDE_DIR)")
  anygemm_need(WEBGPU_LIBRARY "Dawn or wgpu-native, for ANYGEMM_WEBGPU (set WEBGPU_LIBRARY)")
endif()

if(ANYGEMM_CLI OR ANYGEMM_TESTS)
  foreach(package CLI11 fmt nlohmann_json)
    find_package(${package} CONFIG QUIET)
    string(TOLOWER ${package} name)
    anygemm_need(${package}_FOUND "${package}, for the command (conda-forge: ${name})")
  endforeach()
endif()

if(missing)
  message(FATAL_ERROR "anygemm needs these, and did not find them:\n${missing}"
    "Install them, and set CMAKE_PREFIX_PATH to where they are. See docs/install.md.")
endif()
