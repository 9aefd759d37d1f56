# The bundled plugins, end to end.
if(COLLRUN_BUILD_RUNNER AND COLLRUN_BUILD_PLUGINS)
  collrun_add_test(acceptance_tests SOURCES allreduce_matrix_test.cpp alltoallv_test.cpp processes_test.cpp
                   reductions_test.cpp shares_test.cpp
                   LIBRARIES collrun_test_support collrun::sdk LABELS acceptance)
endif()
