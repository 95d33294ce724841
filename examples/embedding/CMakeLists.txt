find_package(Vulkan 1.4 REQUIRED COMPONENTS glslangValidator)

foreach(shader square halve)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${shader}.comp)
  add_custom_command(OUTPUT ${shader}.spv DEPENDS ${source}
    COMMAND Vulkan::glslangValidator --quiet -V ${source} -o ${shader}.spv)
endforeach()
add_executable(anygemm_example_vulkan on_vulkan.c square.spv halve.spv)
target_compile_definitions(anygemm_example_vulkan PRIVATE SHADERS="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(anygemm_example_vulkan PRIVATE anygemm::anygemm Vulkan::Vulkan)

if(ANYGEMM_WEBGPU)
  find_path(WEBGPU_INCLUDE_DIR webgpu/webgpu.h REQUIRED)
  add_executable(anygemm_example_webgpu on_webgpu.c)
  target_include_directories(anygemm_example_webgpu SYSTEM PRIVATE ${WEBGPU_INCLUDE_DIR})
  target_link_libraries(anygemm_example_webgpu PRIVATE anygemm::anygemm)
endif()
