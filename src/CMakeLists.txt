file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT ANYGEMM_WEBGPU)
  list(FILTER sources EXCLUDE REGEX "/webgpu/[^/]*$|/webgpu/native/|/abi_webgpu")
endif()
add_library(anygemm ${sources})
add_library(anygemm::anygemm ALIAS anygemm)

# Once it is installed, those who embed it bring their own Vulkan or WebGPU headers.
target_include_directories(anygemm PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_include_directories(anygemm SYSTEM
  PUBLIC $<BUILD_INTERFACE:${VULKAN_INCLUDE_DIR}> PRIVATE ${VMA_INCLUDE_DIR})
target_compile_definitions(anygemm PRIVATE
  ANYGEMM_VERSION="${PROJECT_VERSION}" VK_NO_PROTOTYPES VMA_STATIC_VULKAN_FUNCTIONS=0)
target_link_libraries(anygemm PRIVATE ${glslang_targets} Threads::Threads ${CMAKE_DL_LIBS})
# Until 1.0, a minor version may change the ABI.
set_target_properties(anygemm PROPERTIES
  DEFINE_SYMBOL ANYGEMM_BUILDING_SHARED
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Hidden visibility alone would still export the standard library's templates.
if(APPLE)
  target_link_options(anygemm PRIVATE "LINKER:-exported_symbol,_ag_*")
elseif(UNIX)
  target_link_options(anygemm PRIVATE
    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
endif()

if(ANYGEMM_WEBGPU)
  target_include_directories(anygemm SYSTEM PUBLIC "$<BUILD_INTERFACE:${WEBGPU_INCLUDE_DIR}>")
  target_compile_definitions(anygemm PRIVATE ANYGEMM_WEBGPU)
  target_link_libraries(anygemm PUBLIC ${WEBGPU_LIBRARY})
endif()

# glslang is built without RTTI, which this one check of UBSan would need to link.
set_source_files_properties(backends/vulkan/spirv.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fno-sanitize=vptr>)
