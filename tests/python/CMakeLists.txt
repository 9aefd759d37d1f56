# The Python package, as the build tree has it. .ci/wheel runs the same tests on the wheel, with every package that they need.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT COLLRUN_BUILD_RUNNER OR NOT COLLRUN_BUILD_PLUGINS OR NOT Python3_FOUND)
  return()
endif()

set(nccl)
if(COLLRUN_HAS_NCCL AND NCCL_VERSION VERSION_GREATER_EQUAL 2.30.7)
  set(nccl "COLLRUN_NCCL_THAT_SHARES_A_GPU=set:${NCCL_LIBRARY}")
endif()

file(GLOB modules CONFIGURE_DEPENDS *_test.py)
collrun_add_python_tests(MODULES ${modules} LABEL python
                         ENVIRONMENT ${nccl} "COLLRUN_BUILD_DIR=set:${PROJECT_BINARY_DIR}"
                                     "PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/share/collrun/python")

# It reads the whole GPU's free memory, which any other test on that GPU changes.
set_tests_properties(GpuCommunicator.100000_calls_of_mixed_sizes_leak_nothing PROPERTIES RUN_SERIAL ON)
