# Several processes, several hosts, and launches that go wrong.
if(NOT COLLRUN_BUILD_RUNNER OR NOT COLLRUN_BUILD_PLUGINS)
  return()
endif()

collrun_add_test(mpi_tests
  SOURCES bad_launch_test.cpp hosts_test.cpp launcher_variables_test.cpp processes_test.cpp
  LIBRARIES collrun_test_support collrun_supervise LABELS mpi)

if(COLLRUN_HAS_MPI)
  collrun_add_plugin(troubled SOURCES troubled.cpp LIBRARIES MPI::MPI_CXX
                     OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins")
  target_compile_options(troubled PRIVATE -O0)
endif()
