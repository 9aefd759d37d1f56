# The runner's layers, lowest first. A folder includes only those before it, which tests/runner/layers_test.py checks.
set(COLLRUN_LAYERS base memory_order spec host peer_group communicator results supervise ranks verify backends twins session timing modes analysis cli python)

# collrun_add_layer(FOLDER USES folder... [LIBRARIES target...] [LEAVE_OUT regex])
#
# The static library collrun_FOLDER, with _ for /, of the sources in the folder and below it. LEAVE_OUT drops sources
# by their path within runner/.
function(collrun_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LEAVE_OUT" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${folder}/*.cpp ${folder}/*.cu)
  if(arg_LEAVE_OUT)
    list(FILTER sources EXCLUDE REGEX "${arg_LEAVE_OUT}")
  endif()
  string(REPLACE "/" "_" target "collrun_${folder}")
  string(REPLACE "/" "_" uses "${arg_USES}")
  list(TRANSFORM uses PREPEND collrun_)
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PUBLIC ${uses} PRIVATE ${arg_LIBRARIES})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  # Only filling and checking buffers is hot. The rest compiles several times faster with little optimisation.
  target_compile_options(${target} PRIVATE "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>")
  # In a unity build, this keeps the rebuild after one edit short.
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 8)
endfunction()
