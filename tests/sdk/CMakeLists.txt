# These checks happen while building.
file(CONFIGURE OUTPUT abi_layout.cpp CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/abi_layout.c\"\n" @ONLY)
add_library(abi_layout OBJECT abi_layout.c "${CMAKE_CURRENT_BINARY_DIR}/abi_layout.cpp")
target_link_libraries(abi_layout PRIVATE collrun::sdk)
set_target_properties(abi_layout PROPERTIES UNITY_BUILD OFF CXX_STANDARD 11)
target_compile_options(abi_layout PRIVATE -pedantic -Wpadded -Werror)
foreach(version 1_0 1_1)
  add_library(frozen_${version} MODULE abi_layout.c abi_${version}/plugin.c)
  target_include_directories(frozen_${version} PRIVATE abi_${version})
  target_compile_options(frozen_${version} PRIVATE -pedantic -Wpadded -Werror)
  set_target_properties(frozen_${version} PROPERTIES UNITY_BUILD OFF
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins")
endforeach()

if(NOT COLLRUN_BUILD_RUNNER)
  return()
endif()

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  collrun_add_python_tests(MODULES "${CMAKE_CURRENT_SOURCE_DIR}/abi_test.py" LABEL sdk)
endif()

# tests/package builds the starters as their users do. This puts their host code under CI's warnings and clang-tidy.
set(starters "${PROJECT_SOURCE_DIR}/sdk/starters")
add_library(starters OBJECT "${starters}/c/plugin.c" "${starters}/c++/plugin.cpp" "${starters}/cuda/plugin.cpp")
target_link_libraries(starters PRIVATE collrun::sdk)
target_compile_options(starters PRIVATE -O0)
set_target_properties(starters PROPERTIES UNITY_BUILD OFF)

set(example "${PROJECT_SOURCE_DIR}/sdk/examples/dispatch")
collrun_add_plugin(dispatch SOURCES "${example}/plugin.cpp" OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins")
collrun_kernel_sources(dispatch "${example}/kernel.cpp")

collrun_add_test(frozen_1_1_test SOURCES frozen_1_1_test.cpp LIBRARIES collrun_test_support LABELS sdk)
target_compile_options(frozen_1_1_test PRIVATE -O0)
add_dependencies(frozen_1_1_test collrun frozen_1_1)

collrun_add_test(overlap_test SOURCES overlap_test.cpp LIBRARIES collrun::support LABELS sdk)
