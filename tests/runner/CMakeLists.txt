# The runner's parts, on their own.
if(NOT COLLRUN_BUILD_RUNNER)
  return()
endif()

collrun_add_test(runner_tests
  SOURCES axes_test.cpp count_search_test.cpp csv_test.cpp ending_test.cpp expectation_test.cpp matrix_test.cpp pattern_test.cpp
          placement_test.cpp plugin_table_test.cpp rank_threads_test.cpp results_test.cpp search_test.cpp
          serialize_test.cpp sizes_test.cpp table_test.cpp traffic_test.cpp
  LIBRARIES collrun_modes_check collrun_modes_tune collrun_test_support LABELS runner)
target_compile_options(runner_tests PRIVATE -O0)

# The plugin host, with no layer above it.
collrun_add_plugin(hosted SOURCES ../plugins/plain_c.c OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
collrun_add_test(host_test SOURCES host_test.cpp LIBRARIES collrun_host LABELS runner)
target_compile_definitions(host_test PRIVATE COLLRUN_HOSTED_PLUGIN="$<TARGET_FILE:hosted>")
add_dependencies(host_test hosted)

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  collrun_add_python_tests(MODULES layers_test.py thread_sanitizer_test.py LABEL runner
                           ENVIRONMENT "COLLRUN_RUNNER_BUILD_DIR=set:${PROJECT_BINARY_DIR}/runner"
                                       "COLLRUN_SANITIZER=set:${COLLRUN_SANITIZER}")
endif()
