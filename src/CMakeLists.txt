find_package(Threads REQUIRED)
find_package(glslang 16 CONFIG REQUIRED)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
find_path(VMA_INCLUDE_DIR vk_mem_alloc.h PATH_SUFFIXES vma REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT ANYGEMM_WEBGPU)
  list(FILTER sources EXCLUDE REGEX "/webgpu/[^/]*$|/webgpu/native/|/abi_webgpu")
endif()
add_library(anygemm ${sources})
add_library(anygemm::anygemm ALIAS anygemm)

target_include_directories(anygemm PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_include_directories(anygemm SYSTEM PUBLIC ${VULKAN_INCLUDE_DIR} PRIVATE ${VMA_INCLUDE_DIR})
target_compile_definitions(anygemm PRIVATE
  ANYGEMM_VERSION="${PROJECT_VERSION}" VK_NO_PROTOTYPES VMA_STATIC_VULKAN_FUNCTIONS=0)
target_link_libraries(anygemm PRIVATE
  glslang::glslang glslang::glslang-default-resource-limits Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(anygemm PROPERTIES DEFINE_SYMBOL ANYGEMM_BUILDING_SHARED)

if(ANYGEMM_WEBGPU)
  find_path(WEBGPU_INCLUDE_DIR webgpu/webgpu.h REQUIRED)
  find_library(WEBGPU_LIBRARY NAMES webgpu_dawn wgpu_native REQUIRED)
  target_include_directories(anygemm SYSTEM PUBLIC ${WEBGPU_INCLUDE_DIR})
  target_compile_definitions(anygemm PRIVATE ANYGEMM_WEBGPU)
  target_link_libraries(anygemm PUBLIC ${WEBGPU_LIBRARY})
endif()
