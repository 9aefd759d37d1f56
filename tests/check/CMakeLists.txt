if(NOT COLLRUN_BUILD_RUNNER OR NOT COLLRUN_BUILD_PLUGINS)
  return()
endif()

find_package(nlohmann_json REQUIRED)
add_library(check_report STATIC check_report.cpp)
target_link_libraries(check_report PUBLIC collrun_test_support PRIVATE nlohmann_json::nlohmann_json)

collrun_add_test(check_test SOURCES coverage_test.cpp declared_test.cpp
                 faults_test.cpp reports_test.cpp rmsnorm_test.cpp sound_test.cpp
                 LIBRARIES check_report LABELS check)
collrun_add_test(check_gpu_test SOURCES gpu_test.cpp memory_order_gpu_test.cpp LIBRARIES check_report LABELS gpu WHOLE)
