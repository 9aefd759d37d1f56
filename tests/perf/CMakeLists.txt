# The *_perf programs, and processes that share a GPU.
if(NOT COLLRUN_BUILD_RUNNER OR NOT COLLRUN_BUILD_PLUGINS)
  return()
endif()

find_package(nlohmann_json REQUIRED)
collrun_add_test(perf_tests SOURCES differences_test.cpp method_test.cpp newer_flags_test.cpp parsers_test.cpp
                 LIBRARIES collrun_test_support nlohmann_json::nlohmann_json LABELS perf)
if(COLLRUN_HAS_NCCL)
  collrun_add_test(perf_gpu_tests SOURCES shared_gpu_test.cpp LIBRARIES collrun_test_support LABELS perf gpu)
endif()
