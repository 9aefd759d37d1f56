add_library(collrun_link_model STATIC fabric.cpp model.cpp protocols.cpp)
target_include_directories(collrun_link_model PUBLIC "${PROJECT_SOURCE_DIR}/bench")
target_link_libraries(collrun_link_model PUBLIC collrun::kernels Threads::Threads)
# It runs the kernels on a few bytes, so the time goes into compiling them.
target_compile_options(collrun_link_model PRIVATE -Og)
set_target_properties(collrun_link_model PROPERTIES UNITY_BUILD ON)

add_executable(link_model main.cpp)
target_link_libraries(link_model PRIVATE collrun_link_model)
target_compile_options(link_model PRIVATE -O0)
