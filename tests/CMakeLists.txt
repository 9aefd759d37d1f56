find_package(GTest REQUIRED)
include(GoogleTest)

# collrun_add_test(NAME SOURCES file... [LIBRARIES target...] [LABELS label...] [WHOLE])
#
# A GoogleTest program in build/tests/bin. Each of its tests is a CTest test, or with WHOLE the program is one: that
# suits tests on the GPU, where every process pays for a CUDA context. A test whose name starts with Gpu has the
# label gpu.
function(collrun_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WHOLE" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE GTest::gtest_main Threads::Threads ${arg_LIBRARIES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  # gtest_discover_tests cannot pass a list on, and CTest matches labels as regular expressions.
  list(JOIN arg_LABELS "," label)
  if(arg_WHOLE)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS "${label}" TIMEOUT 600 SKIP_REGULAR_EXPRESSION "PASSED  \\] 0 tests")
  else()
    set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
    gtest_discover_tests(${name} ${discovery} TEST_FILTER "-Gpu*" PROPERTIES LABELS "${label}," TIMEOUT 600)
    gtest_discover_tests(${name} ${discovery} TEST_FILTER "Gpu*" PROPERTIES LABELS "${label},gpu" TIMEOUT 600)
  endif()
endfunction()

# collrun_add_python_tests(MODULES file.py... LABEL label [ENVIRONMENT modification...])
#
# Each test method of these unittest modules becomes a CTest test. A class whose name starts with Gpu has the label gpu.
function(collrun_add_python_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "LABEL" "MODULES;ENVIRONMENT")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${arg_MODULES})
  foreach(file IN LISTS arg_MODULES)
    cmake_path(GET file STEM module)
    file(STRINGS "${file}" lines REGEX "^(class |    def test_)")
    foreach(line IN LISTS lines)
      if(line MATCHES "^class ([A-Za-z]+)")
        set(class ${CMAKE_MATCH_1})
        continue()
      endif()
      string(REGEX REPLACE "^ +def test_([a-z0-9_]+).*" "\\1" method "${line}")
      add_test(NAME ${class}.${method} COMMAND Python3::Interpreter -B -m unittest ${module}.${class}.test_${method}
               WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
      set_tests_properties(${class}.${method} PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600
                           ENVIRONMENT_MODIFICATION "${arg_ENVIRONMENT}" SKIP_REGULAR_EXPRESSION "\nOK \\(skipped=1\\)")
      if(class MATCHES "^Gpu")
        set_property(TEST ${class}.${method} APPEND PROPERTY LABELS gpu)
      endif()
    endforeach()
  endforeach()
endfunction()

file(GLOB folder_lists CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(folder_list IN LISTS folder_lists)
  cmake_path(GET folder_list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
