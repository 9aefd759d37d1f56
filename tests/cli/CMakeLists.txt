# The collrun program, as users run it.
if(COLLRUN_BUILD_RUNNER)
  find_package(nlohmann_json REQUIRED)
  collrun_add_test(cli_tests SOURCES bad_input_test.cpp declared_test.cpp discovery_test.cpp error_bound_test.cpp failure_test.cpp
                   help_test.cpp matrix_file_test.cpp memory_limit_test.cpp outputs_test.cpp plugin_text_test.cpp
                   run_test.cpp selection_test.cpp spellings_test.cpp timing_modes_test.cpp tokens_test.cpp traffic_test.cpp
                   LIBRARIES collrun_test_support nlohmann_json::nlohmann_json LABELS cli)
  target_compile_definitions(cli_tests PRIVATE COLLRUN_CMAKE="${CMAKE_COMMAND}")
  add_library(fake_cgroups MODULE fake_cgroups.c)
  target_link_libraries(fake_cgroups PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(memory_limit_test.cpp PROPERTIES COMPILE_DEFINITIONS
                              COLLRUN_FAKE_CGROUPS="$<TARGET_FILE:fake_cgroups>")
  add_dependencies(cli_tests sound_plain configurable fake_cgroups)

  collrun_add_test(cli_gpu_tests SOURCES gpu_test.cpp LIBRARIES collrun_test_support LABELS cli)
endif()
