# What `cpack` makes of the install tree: a .tar.gz and, where dpkg's tools are, a .deb.
set(CPACK_GENERATOR TGZ)
find_program(COLLRUN_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(COLLRUN_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_VENDOR collrun)
set(CPACK_PACKAGE_CONTACT "The collrun project")
set(CPACK_PACKAGE_FILE_NAME "collrun-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/bundle_libraries.cmake"
                            "${CMAKE_CURRENT_LIST_DIR}/package_permissions.cmake")
set(CPACK_OBJDUMP_EXECUTABLE "${CMAKE_OBJDUMP}")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The collrun program, its stand-ins for nccl-tests, the bundled plugins,\nthe plugin SDK and the kernels' headers.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.25), g++")
if(COLLRUN_HAS_NCCL)
  # collrun runs without NCCL, and NCCL often comes from a wheel or a container in place of a package.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libnccl2 (>= ${NCCL_VERSION})")
endif()

include(CPack)
