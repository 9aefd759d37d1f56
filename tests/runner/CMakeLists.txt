# The runner's parts, on their own.
if(COLLRUN_BUILD_RUNNER)
  collrun_add_test(runner_tests SOURCES csv_test.cpp matrix_test.cpp pattern_test.cpp sizes_test.cpp table_test.cpp traffic_test.cpp
                   LIBRARIES collrun_runner LABELS runner)
  target_compile_options(runner_tests PRIVATE -O0)
endif()
