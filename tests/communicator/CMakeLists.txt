# libcollrun.so from C++, with a thread for each rank. tests/python has it between processes.
if(NOT COLLRUN_BUILD_RUNNER OR NOT COLLRUN_BUILD_PLUGINS)
  return()
endif()

collrun_add_test(communicator_test SOURCES communicator_test.cpp LIBRARIES collrun::communicator LABELS communicator)
target_compile_definitions(communicator_test PRIVATE COLLRUN_TEST_PLUGINS="${PROJECT_BINARY_DIR}/tests/plugins")
target_compile_options(communicator_test PRIVATE -O0)
add_dependencies(communicator_test frozen_1_0 frozen_1_1 ar_lsa alltoallv)
