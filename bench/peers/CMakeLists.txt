# Built apart from anygemm, against a ggml that you have built with GGML_VULKAN and installed.
cmake_minimum_required(VERSION 3.25)
project(anygemm_peers LANGUAGES C CXX)
find_package(ggml CONFIG REQUIRED)
add_executable(time_ggml time_ggml.cpp)
target_compile_features(time_ggml PRIVATE cxx_std_20)
target_link_libraries(time_ggml PRIVATE ggml::ggml ggml::ggml-base ggml::ggml-vulkan)
