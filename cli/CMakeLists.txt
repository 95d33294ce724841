# The reference and the harness around it, which the tests share.
file(GLOB check_sources CONFIGURE_DEPENDS check/*.cpp)
add_library(anygemm_check STATIC ${check_sources})
target_include_directories(anygemm_check PUBLIC .)
target_link_libraries(anygemm_check PUBLIC anygemm fmt::fmt-header-only)

file(GLOB command_sources CONFIGURE_DEPENDS *.cpp)
add_executable(anygemm_cli ${command_sources})
target_link_libraries(anygemm_cli PRIVATE anygemm_check CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(anygemm_cli PROPERTIES OUTPUT_NAME anygemm)
