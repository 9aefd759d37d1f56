# Defines NCCL::NCCL, NCCL::headers and NCCL_VERSION.
# NCCL_ROOT or NCCL_HOME names an installation with include/ and lib/.
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ENV NCCL_HOME "${CUDAToolkit_LIBRARY_ROOT}" "${CUDAToolkit_BIN_DIR}/.."
          PATH_SUFFIXES include)
# NVIDIA's wheel has no unversioned link.
find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR HINTS "${NCCL_INCLUDE_DIR}/.." PATH_SUFFIXES lib lib64)

if(NCCL_INCLUDE_DIR)
  file(STRINGS "${NCCL_INCLUDE_DIR}/nccl.h" version_lines REGEX "^#define NCCL_(MAJOR|MINOR|PATCH) ")
  string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
  list(JOIN version_parts . NCCL_VERSION)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(NCCL REQUIRED_VARS NCCL_LIBRARY NCCL_INCLUDE_DIR VERSION_VAR NCCL_VERSION)

if(NCCL_FOUND AND NOT TARGET NCCL::NCCL)
  # The CUDA Toolkit's include folder may hold another NCCL, and only an -I folder is sure to be searched before it.
  # These forwarding headers are such a folder, and still keep NCCL's warnings quiet.
  set(forwarding "${CMAKE_CURRENT_BINARY_DIR}/nccl_headers")
  file(GLOB headers RELATIVE "${NCCL_INCLUDE_DIR}" "${NCCL_INCLUDE_DIR}/nccl*.h")
  file(GLOB_RECURSE device_headers RELATIVE "${NCCL_INCLUDE_DIR}" "${NCCL_INCLUDE_DIR}/nccl_device/*")
  foreach(header IN LISTS headers device_headers)
    file(CONFIGURE OUTPUT "${forwarding}/${header}" @ONLY
         CONTENT "#pragma GCC system_header\n#include \"@NCCL_INCLUDE_DIR@/@header@\"\n")
  endforeach()
  add_library(NCCL::forwarding INTERFACE IMPORTED)
  set_target_properties(NCCL::forwarding PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${forwarding}" SYSTEM OFF)
  add_library(NCCL::headers INTERFACE IMPORTED)
  set_target_properties(NCCL::headers PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${NCCL_INCLUDE_DIR}"
    INTERFACE_LINK_LIBRARIES NCCL::forwarding)

  add_library(NCCL::NCCL SHARED IMPORTED)
  # Some builds of NCCL refer to a newer libstdc++ than the one that we link with.
  set_target_properties(NCCL::NCCL PROPERTIES
    IMPORTED_LOCATION "${NCCL_LIBRARY}"
    INTERFACE_LINK_LIBRARIES NCCL::headers
    INTERFACE_LINK_OPTIONS "LINKER:--allow-shlib-undefined")
endif()
