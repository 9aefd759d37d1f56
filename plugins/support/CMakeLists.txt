# A static library with a file for each kernel, so that every kernel is compiled once and a plugin links only its own.
add_library(collrun_plugin_support STATIC reduction_algorithm.cpp reduction_pushes.cpp symmetric_reductions.cpp)
# In a unity file, its kernels would be linked into every plugin.
target_sources(collrun_plugin_support PRIVATE pairwise_copies.cpp)
set_source_files_properties(pairwise_copies.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
collrun_kernel_sources(collrun_plugin_support
  kernels/add_norm.cpp
  kernels/flagged_one_shot.cpp
  kernels/flagged_reduce.cpp
  kernels/flagged_reduce_scatter.cpp
  kernels/flagged_two_shot.cpp
  kernels/multimem_allreduce.cpp
  kernels/multimem_reduce.cpp
  kernels/one_shot.cpp
  kernels/pairwise.cpp
  kernels/pull_one_shot.cpp
  kernels/pull_then_push.cpp
  kernels/sentinel_one_shot.cpp
  kernels/sentinel_two_shot.cpp
  kernels/two_shot_scalar.cpp
  kernels/two_shot_short.cpp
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
