# The test bodies are compiled once, and linked with CPU threads and with the GPU.
add_library(team_test_bodies OBJECT
  allreduce_test.cpp maxloc_test.cpp misuse_test.cpp reference.cpp selection_test.cpp step.cpp synchronisation_test.cpp
  tile_test.cpp trial.cpp)
target_link_libraries(team_test_bodies PUBLIC collrun::kernels GTest::gtest)
target_include_directories(team_test_bodies PRIVATE "${PROJECT_SOURCE_DIR}/tests")
set_target_properties(team_test_bodies PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(team_test_bodies PRIVATE -O0)

collrun_add_test(team_test SOURCES device_cpu.cpp example_test.cpp host_test.cpp multicast_test.cpp
                 LIBRARIES team_test_bodies)
if(COLLRUN_SANITIZER)
  target_compile_definitions(team_test_bodies PRIVATE COLLRUN_SANITIZED)
  return()
endif()

# A sanitizer would need gigabytes of shadow memory for these.
target_sources(team_test_bodies PRIVATE long_test.cpp)
target_sources(team_test PRIVATE long_cpu.cpp)
set_source_files_properties(device_cpu.cpp example_test.cpp host_test.cpp multicast_test.cpp
                            PROPERTIES COMPILE_OPTIONS -O1)

add_test(NAME team_refuses_unsupported_pairs_at_compile_time
         COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only "-I${PROJECT_SOURCE_DIR}/kernels/include"
                 "${CMAKE_CURRENT_SOURCE_DIR}/refused_pairs.cpp")
set_tests_properties(team_refuses_unsupported_pairs_at_compile_time PROPERTIES PASS_REGULAR_EXPRESSION
  "error[^\n]*take integers only.*error[^\n]*team reductions take 8- to 64-bit.*error[^\n]*tiles take the sum, min and max")

if(COLLRUN_HAS_CUDA)
  collrun_add_test(team_gpu_test SOURCES device_gpu.cu long_gpu.cu LIBRARIES team_test_bodies LABELS gpu WHOLE)

  add_executable(team_example example/main.cu)
  target_link_libraries(team_example PRIVATE collrun::kernels)
  set_target_properties(team_example PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  add_test(NAME team_example COMMAND team_example)
  set_tests_properties(team_example PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()

if(COLLRUN_BUILD_RUNNER AND COLLRUN_BUILD_PLUGINS)
  collrun_add_test(team_plugin_test SOURCES plugin_test.cpp LIBRARIES collrun_test_support)
  target_compile_definitions(team_plugin_test PRIVATE COLLRUN_TESTED_DEVICE="cpu")
  if(COLLRUN_HAS_CUDA)
    collrun_add_test(team_plugin_gpu_test SOURCES plugin_test.cpp LIBRARIES collrun_test_support LABELS gpu WHOLE)
    target_compile_definitions(team_plugin_gpu_test PRIVATE COLLRUN_TESTED_DEVICE="cuda")
  endif()
endif()
