# Defines NVSHMEM::NVSHMEM, for a target with separable compilation, and NVSHMEM_VERSION.
# NVSHMEM_ROOT or NVSHMEM_HOME names an installation with include/ and lib/, such as nvidia/nvshmem in NVIDIA's wheel.
find_path(NVSHMEM_INCLUDE_DIR nvshmemx.h HINTS ENV NVSHMEM_HOME PATH_SUFFIXES include)
# The wheel has no unversioned link.
find_library(NVSHMEM_HOST_LIBRARY NAMES nvshmem_host libnvshmem_host.so.3 NAMES_PER_DIR
             HINTS "${NVSHMEM_INCLUDE_DIR}/.." PATH_SUFFIXES lib lib64)
find_library(NVSHMEM_DEVICE_LIBRARY nvshmem_device HINTS "${NVSHMEM_INCLUDE_DIR}/.." PATH_SUFFIXES lib lib64)

if(EXISTS "${NVSHMEM_INCLUDE_DIR}/non_abi/nvshmem_version.h")
  file(STRINGS "${NVSHMEM_INCLUDE_DIR}/non_abi/nvshmem_version.h" version_lines
       REGEX "^#define NVSHMEM_VENDOR_(MAJOR|MINOR|PATCH)_VERSION +[0-9]")
  string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
  list(JOIN version_parts . NVSHMEM_VERSION)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(NVSHMEM VERSION_VAR NVSHMEM_VERSION
                                  REQUIRED_VARS NVSHMEM_HOST_LIBRARY NVSHMEM_DEVICE_LIBRARY NVSHMEM_INCLUDE_DIR)

if(NVSHMEM_FOUND AND NOT TARGET NVSHMEM::NVSHMEM)
  add_library(NVSHMEM::host SHARED IMPORTED)
  set_target_properties(NVSHMEM::host PROPERTIES IMPORTED_LOCATION "${NVSHMEM_HOST_LIBRARY}")
  add_library(NVSHMEM::NVSHMEM STATIC IMPORTED)
  set_target_properties(NVSHMEM::NVSHMEM PROPERTIES
    IMPORTED_LOCATION "${NVSHMEM_DEVICE_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${NVSHMEM_INCLUDE_DIR}"
    INTERFACE_LINK_LIBRARIES NVSHMEM::host)
endif()
