# The link model, and the suite's judging.
if(NOT TARGET link_model)
  return()
endif()

collrun_add_test(link_model_test SOURCES link_model_test.cpp LIBRARIES collrun_link_model LABELS bench)
target_include_directories(link_model_test PRIVATE "${PROJECT_SOURCE_DIR}/plugins")
target_compile_options(link_model_test PRIVATE -O0)

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND AND TARGET collrun)
  add_test(NAME Suite.plans_runs_and_judges
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/suite_test.py")
  add_test(NAME Suite.judges_the_race_against_mpi
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/cpu_race_test.py")
  set_tests_properties(Suite.plans_runs_and_judges Suite.judges_the_race_against_mpi PROPERTIES LABELS bench TIMEOUT 600
    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench/suite;COLLRUN=$<TARGET_FILE:collrun>")
endif()
