# Reading result files, `collrun compare`, and the page of `collrun report`.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT COLLRUN_BUILD_RUNNER OR NOT COLLRUN_BUILD_PLUGINS OR NOT Python3_FOUND)
  return()
endif()

file(GLOB modules CONFIGURE_DEPENDS *_test.py)
collrun_add_python_tests(MODULES ${modules} LABEL results ENVIRONMENT "COLLRUN_BUILD_DIR=set:${PROJECT_BINARY_DIR}")
