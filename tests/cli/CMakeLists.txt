# The collrun program, as users run it.
if(COLLRUN_BUILD_RUNNER)
  find_package(nlohmann_json REQUIRED)
  collrun_add_test(cli_tests SOURCES bad_input_test.cpp discovery_test.cpp failure_test.cpp help_test.cpp
                   outputs_test.cpp run_test.cpp traffic_test.cpp
                   LIBRARIES collrun_test_support nlohmann_json::nlohmann_json LABELS cli)
  target_compile_definitions(cli_tests PRIVATE COLLRUN_CMAKE="${CMAKE_COMMAND}")
  add_dependencies(cli_tests sound_plain)
endif()
