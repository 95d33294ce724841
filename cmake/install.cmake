# What `cmake --install` writes: the library, its headers, the command, and the files by which
# find_package and pkg-config find them. The prefix can be moved afterwards.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/anygemm)
get_target_property(library_type anygemm TYPE)

# What a C compiler must be told to link, where the library is static.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM cxx_runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES} "")
target_link_libraries(anygemm PRIVATE "$<INSTALL_INTERFACE:${cxx_runtime}>")

# glslang is seldom in a system folder.
set_target_properties(anygemm PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS anygemm EXPORT anygemm-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/anygemm TYPE INCLUDE)

if(ANYGEMM_CLI)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET anygemm_cli APPEND PROPERTY INSTALL_RPATH "${own_folder}/${bin_to_lib}")
  set_target_properties(anygemm_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS anygemm_cli)
endif()

install(EXPORT anygemm-targets NAMESPACE anygemm:: DESTINATION ${config_dir})
configure_file(cmake/anygemm-config.cmake.in anygemm-config.cmake @ONLY)
write_basic_package_version_file(anygemm-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/anygemm-config.cmake
  ${PROJECT_BINARY_DIR}/anygemm-config-version.cmake DESTINATION ${config_dir})

# Neither glslang nor a WebGPU library has a pkg-config file, so they are named by their paths.
set(pc_libraries "")
if(ANYGEMM_WEBGPU)
  set(pc_libraries ${WEBGPU_LIBRARY})
endif()
if(library_type STREQUAL STATIC_LIBRARY)
  list(TRANSFORM glslang_targets REPLACE ".+" "$<TARGET_LINKER_FILE:\\0>" OUTPUT_VARIABLE files)
  set(names ${cxx_runtime} ${CMAKE_DL_LIBS})
  list(TRANSFORM names PREPEND -l)
  list(APPEND pc_libraries ${files} ${names} ${CMAKE_THREAD_LIBS_INIT})
endif()
list(JOIN pc_libraries " " pc_libraries)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/anygemm.pc.in anygemm.pc.in @ONLY)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/$<CONFIG>/anygemm.pc
  INPUT ${PROJECT_BINARY_DIR}/anygemm.pc.in)
install(FILES ${PROJECT_BINARY_DIR}/$<CONFIG>/anygemm.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
