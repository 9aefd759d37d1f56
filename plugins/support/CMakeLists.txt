# A static library with a file for each kernel, so that every kernel is compiled once and a plugin links only its own.
add_library(collrun_plugin_support STATIC reduction_algorithm.cpp)
collrun_kernel_sources(collrun_plugin_support
  kernels/flagged_one_shot.cpp
  kernels/flagged_reduce.cpp
  kernels/flagged_two_shot.cpp
  kernels/multimem_allreduce.cpp
  kernels/multimem_reduce.cpp
  kernels/one_shot.cpp
  kernels/two_shot_scalar.cpp
  kernels/two_shot_vector.cpp
  kernels/untyped.cpp)
target_include_directories(collrun_plugin_support PUBLIC "${PROJECT_SOURCE_DIR}/plugins")
target_link_libraries(collrun_plugin_support PUBLIC collrun::support)
target_compile_definitions(collrun_plugin_support INTERFACE COLLRUN_VERSION="${PROJECT_VERSION}")
set_target_properties(collrun_plugin_support PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
if(COLLRUN_HAS_CUDA)
  target_link_libraries(collrun_plugin_support PUBLIC CUDA::cudart_static)
  # By default nvcc compresses only PTX. Line tables in the machine code too would make the plugins half as large again.
  target_compile_options(collrun_plugin_support PUBLIC
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all;-Xptxas=-suppress-debug-info>")
endif()
