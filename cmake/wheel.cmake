# What a wheel holds beside the Python sources: the extension, the library, the command and glslang.
# They share one folder, and look for each other only there. python/licenses/ has the notices.

set(binaries anygemm anygemm_cli anygemm_python)
set_target_properties(${binaries} PROPERTIES INSTALL_RPATH "${own_folder}")
install(TARGETS ${binaries} RUNTIME DESTINATION anygemm LIBRARY DESTINATION anygemm NAMELINK_SKIP)

if(LINUX)
  # The compiler's C++ library may be newer than the user's. An old-style RPATH also serves
  # glslang's own dependencies.
  set_property(TARGET ${binaries} APPEND PROPERTY LINK_OPTIONS
    -static-libstdc++ "LINKER:--exclude-libs,ALL" "LINKER:--disable-new-dtags")
  # conda's compilers append their own folder, which INSTALL_REMOVE_ENVIRONMENT_RPATH misses.
  foreach(binary IN LISTS binaries)
    install(CODE "file(RPATH_SET NEW_RPATH $ORIGIN
      FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/anygemm/$<TARGET_FILE_NAME:${binary}>\")")
  endforeach()
endif()

foreach(library IN LISTS glslang_targets ITEMS SPIRV-Tools-opt SPIRV-Tools)
  if(TARGET ${library})
    get_target_property(type ${library} TYPE)
    if(type STREQUAL SHARED_LIBRARY)
      # Under the name that is asked for, since a wheel cannot hold links.
      install(FILES $<TARGET_FILE:${library}> DESTINATION anygemm
        RENAME $<TARGET_SONAME_FILE_NAME:${library}>)
    endif()
  endif()
endforeach()
