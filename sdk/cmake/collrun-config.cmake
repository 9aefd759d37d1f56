# find_package(collrun) reads this. It gives the targets collrun::sdk, collrun::kernels, collrun::support and
# collrun::communicator, and the functions collrun_add_plugin, collrun_kernel_sources and collrun_keep_ptx.
if(CMAKE_VERSION VERSION_LESS 3.25)
  set(collrun_FOUND FALSE)
  set(collrun_NOT_FOUND_MESSAGE "collrun needs CMake 3.25 or later, and this is ${CMAKE_VERSION}. pkg-config works too.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/collrun-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/collrun_add_plugin.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/collrun_kernel_sources.cmake")
