find_package(GTest CONFIG REQUIRED)
find_package(Vulkan REQUIRED)
find_package(SPIRV-Tools CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp support/*.cpp)
add_executable(anygemm_tests ${sources})
target_include_directories(anygemm_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(anygemm_tests PRIVATE
  anygemm_check GTest::gmock Vulkan::Vulkan SPIRV-Tools-shared)
# Tests spend their time in the driver, so optimising them only slows the build.
target_compile_options(anygemm_tests PRIVATE -O0)

add_subdirectory(dawn)
