add_library(kernels_reference STATIC reference.cpp)
target_include_directories(kernels_reference PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(kernels_reference PUBLIC collrun::kernels Threads::Threads)

collrun_add_test(kernels_test
  SOURCES alltoallv_test.cpp conversion_test.cpp fold_test.cpp halves_test.cpp reduction_calls.cpp
          reduction_kernels.cpp reduction_test.cpp rmsnorm_test.cpp shares_test.cpp wait_test.cpp
  LIBRARIES kernels_reference
  LABELS kernels)
# The plugins' own tests run the optimised loops. These need the many instantiations to compile quickly.
target_compile_options(kernels_test PRIVATE -O1)
set_target_properties(kernels_test PROPERTIES UNITY_BUILD ON)

if(COLLRUN_HAS_CUDA)
  target_link_libraries(kernels_test PRIVATE CUDA::toolkit)
  collrun_add_test(kernels_gpu_test SOURCES gpu_arithmetic_test.cpp gpu_arithmetic.cu
                   LIBRARIES kernels_reference CUDA::cudart_static LABELS kernels gpu WHOLE)
endif()

if(COLLRUN_SANITIZER STREQUAL "thread")
  add_executable(weakened_barrier weakened_barrier.cpp)
  target_link_libraries(weakened_barrier PRIVATE kernels_reference)
  add_test(NAME Races.none_in_the_real_barrier COMMAND weakened_barrier)
  set_tests_properties(Races.none_in_the_real_barrier PROPERTIES LABELS kernels)
  foreach(order IN ITEMS release acquire)
    add_test(NAME Races.reported_without_${order} COMMAND weakened_barrier ${order})
    set_tests_properties(Races.reported_without_${order} PROPERTIES
      LABELS kernels
      ENVIRONMENT TSAN_OPTIONS=halt_on_error=1
      PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
  endforeach()
endif()
