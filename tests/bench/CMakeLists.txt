# The link model, and the suite's judging.
if(NOT TARGET link_model)
  return()
endif()

collrun_add_test(link_model_test SOURCES link_model_test.cpp LIBRARIES collrun_link_model LABELS bench)
target_include_directories(link_model_test PRIVATE "${PROJECT_SOURCE_DIR}/plugins")
target_compile_options(link_model_test PRIVATE -O0)
