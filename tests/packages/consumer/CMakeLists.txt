# An application that builds anygemm as part of itself, from the folder VENDORED or from git's URL.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

if(VENDORED)
  # Where FetchContent builds it, so that one compilation serves both.
  add_subdirectory(${VENDORED} _deps/anygemm-build)
else()
  include(FetchContent)
  FetchContent_Declare(anygemm GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(anygemm)
endif()

add_executable(app ${anygemm_SOURCE_DIR}/examples/linear.c)
target_link_libraries(app PRIVATE anygemm::anygemm)
install(TARGETS app)
