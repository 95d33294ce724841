# This is also a project of its own, which builds against an installed anygemm.
cmake_minimum_required(VERSION 3.25)
project(anygemm_examples LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
  find_package(anygemm 0.1 CONFIG REQUIRED)
endif()

add_executable(anygemm_example_linear linear.c)
target_link_libraries(anygemm_example_linear PRIVATE anygemm::anygemm)

add_subdirectory(embedding)
