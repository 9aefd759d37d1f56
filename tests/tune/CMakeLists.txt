# collrun tune, and --tuning.
if(NOT COLLRUN_BUILD_RUNNER)
  return()
endif()

collrun_add_plugin(tunable SOURCES tunable.c OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins")
collrun_add_test(tune_tests SOURCES apply_test.cpp tune_test.cpp
                 LIBRARIES collrun_test_support LABELS tune)
target_compile_definitions(tune_tests PRIVATE COLLRUN_TUNING_SAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/format_1.json")
target_compile_options(tune_tests PRIVATE -O0)
