set(DAWN_NODE "" CACHE FILEPATH "dawn.node, from npm's webgpu package")
find_package(Python REQUIRED COMPONENTS Interpreter)
find_file(STANDARD_WEBGPU_HEADER webgpu.h PATHS ${WEBGPU_INCLUDE_DIR} NO_DEFAULT_PATH REQUIRED)

set(inputs ${DAWN_NODE} ${STANDARD_WEBGPU_HEADER} ${CMAKE_CURRENT_SOURCE_DIR}/webgpu/webgpu.h)
add_custom_command(OUTPUT forwarder.c DEPENDS forwarder.py ${inputs}
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/forwarder.py forwarder.c ${inputs})
add_library(dawn_forwarder MODULE EXCLUDE_FROM_ALL forwarder.c)
target_include_directories(dawn_forwarder SYSTEM PRIVATE ${WEBGPU_INCLUDE_DIR})
target_link_libraries(dawn_forwarder PRIVATE ${CMAKE_DL_LIBS})
