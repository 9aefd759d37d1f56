# The installed tree, the packages, the SDK and `collrun new`, as their users meet them.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT COLLRUN_BUILD_RUNNER OR NOT COLLRUN_BUILD_PLUGINS OR NOT Python3_FOUND)
  return()
endif()

cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)
set(environment "COLLRUN_BUILD_DIR=set:${PROJECT_BINARY_DIR}" "PATH=path_list_prepend:${cmake_folder}")
if(COLLRUN_HAS_CUDA)
  list(APPEND environment "COLLRUN_NVCC=set:${CMAKE_CUDA_COMPILER}")
endif()

file(GLOB modules CONFIGURE_DEPENDS *_test.py)
collrun_add_python_tests(MODULES ${modules} LABEL package ENVIRONMENT ${environment})

# A test builds this. The target puts it under CI's warnings and clang-tidy.
add_library(wrapped_library OBJECT fast.c)
