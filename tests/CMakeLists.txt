find_package(GTest CONFIG REQUIRED)
find_package(Vulkan REQUIRED)
find_package(SPIRV-Tools CONFIG REQUIRED)

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_settings INTERFACE anygemm_check GTest::gmock)
# Tests spend their time in the library and the driver, so optimising them only slows the build.
target_compile_options(test_settings INTERFACE -O0)

# The same cases run on each backend.
file(GLOB sources CONFIGURE_DEPENDS device/*.cpp)
add_library(device_tests OBJECT ${sources})
target_link_libraries(device_tests PUBLIC test_settings)

function(add_suite folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_settings ${ARGN})
endfunction()

add_suite(host GTest::gtest_main SPIRV-Tools-shared)
set_source_files_properties(host/audit.cpp PROPERTIES COMPILE_OPTIONS -O1)
add_suite(vulkan device_tests Vulkan::Vulkan)
if(ANYGEMM_WEBGPU)
  add_suite(webgpu device_tests GTest::gtest_main)
  add_subdirectory(dawn)
endif()
