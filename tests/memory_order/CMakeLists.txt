# The rewriter and the analysis behind the memory-order trial. None of this needs a GPU.
if(NOT COLLRUN_BUILD_RUNNER)
  return()
endif()

collrun_add_test(memory_order_tests
  SOURCES analysis_test.cpp assemble_test.cpp pages_test.cpp reader_test.cpp recorded_test.cpp reference_test.cpp
    twin_test.cpp
  LIBRARIES collrun_memory_order collrun_test_support LABELS memory_order)
if(COLLRUN_HAS_CUDA)
  find_program(COLLRUN_CUOBJDUMP cuobjdump HINTS "${CUDAToolkit_BIN_DIR}")
  find_program(COLLRUN_PTXAS ptxas HINTS "${CUDAToolkit_BIN_DIR}")
endif()
file(ARCHIVE_EXTRACT INPUT "${CMAKE_CURRENT_SOURCE_DIR}/recorded_traces.tar.xz" DESTINATION recorded)
target_compile_definitions(memory_order_tests PRIVATE
  COLLRUN_RECORDED_TRACES="${CMAKE_CURRENT_BINARY_DIR}/recorded"
  COLLRUN_CUOBJDUMP="$<$<BOOL:${COLLRUN_CUOBJDUMP}>:${COLLRUN_CUOBJDUMP}>"
  COLLRUN_PTXAS="$<$<BOOL:${COLLRUN_PTXAS}>:${COLLRUN_PTXAS}>")

add_executable(print_twin print_twin.cpp)
target_link_libraries(print_twin PRIVATE collrun_memory_order)
target_compile_options(print_twin PRIVATE -O0)
set_target_properties(print_twin PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
