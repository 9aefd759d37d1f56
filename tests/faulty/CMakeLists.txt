# A plugin for each mistake that `collrun check` must find, and some that it must pass. None is installed or discovered.
if(NOT COLLRUN_BUILD_RUNNER)
  return()
endif()

# They share all their code, and differ in one number.
add_library(faulty_kernels OBJECT plugin.cpp)
target_link_libraries(faulty_kernels PUBLIC collrun::sdk collrun::kernels)
target_compile_options(faulty_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2;-fno-strict-aliasing>")
if(COLLRUN_HAS_CUDA)
  target_sources(faulty_kernels PRIVATE launch.cu)
  target_link_libraries(faulty_kernels PUBLIC CUDA::cudart_static)
  collrun_keep_ptx(faulty_kernels)
endif()

add_custom_target(faulty_plugins)
function(add_faulty_plugin name number)
  collrun_add_plugin(${name} SOURCES choice.c LIBRARIES faulty_kernels OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins")
  target_compile_definitions(${name} PRIVATE FAULT=${number})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  add_dependencies(faulty_plugins ${name})
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS catalogue.txt)
file(STRINGS catalogue.txt lines REGEX "^fault_")
foreach(line IN LISTS lines)
  string(REGEX MATCH "^fault_0?([0-9]+)[a-z0-9_]+" name "${line}")
  add_faulty_plugin(${name} ${CMAKE_MATCH_1})
endforeach()

add_faulty_plugin(sound_plain 0)
add_faulty_plugin(sound_picky 100)
add_faulty_plugin(sound_quantising 101)
add_faulty_plugin(clears_flags_after_create 102)
add_faulty_plugin(shares_state_between_instances 103)
add_faulty_plugin(truncates 104)
add_faulty_plugin(sound_flags 105)
add_faulty_plugin(sound_multimem 106)

# The variants of allreduce_rmsnorm are the algorithms of one plugin.
collrun_add_plugin(norm_variants SOURCES norm_plugin.cpp LIBRARIES collrun::kernels
                   OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins")
target_compile_options(norm_variants PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2;-fno-strict-aliasing>")
if(COLLRUN_HAS_CUDA)
  target_sources(norm_variants PRIVATE norm_launch.cu)
  target_link_libraries(norm_variants PRIVATE CUDA::cudart_static)
endif()
add_dependencies(faulty_plugins norm_variants)
