# This part needs none of NVSHMEM's headers, so every build keeps it under the warnings and clang-tidy.
add_library(nvshmem_baseline_host OBJECT plugin.cpp)
target_link_libraries(nvshmem_baseline_host PRIVATE collrun::sdk)
target_compile_definitions(nvshmem_baseline_host PRIVATE COLLRUN_VERSION="${PROJECT_VERSION}")

if(COLLRUN_HAS_NVSHMEM)
  collrun_add_plugin(nvshmem_baseline SOURCES library.cu LIBRARIES nvshmem_baseline_host NVSHMEM::NVSHMEM CUDA::cudart_static
                     OUTPUT_DIRECTORY "${COLLRUN_PLUGIN_DIR}")
  # NVSHMEM's device code is a static library, and its wheel is not where the loader looks.
  set_target_properties(nvshmem_baseline PROPERTIES CUDA_SEPARABLE_COMPILATION ON INSTALL_RPATH_USE_LINK_PATH ON)
endif()
