include("${CMAKE_CURRENT_LIST_DIR}/collrun_keep_ptx.cmake")

# collrun_add_plugin(NAME SOURCES file... [LIBRARIES target...] [OUTPUT_DIRECTORY folder])
#
# Builds libNAME.so from C, C++ and CUDA sources. The library exports the entry point and nothing else, because two
# plugins would otherwise share the statics of their templates, and it fails to link if a symbol is missing.
function(collrun_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT_DIRECTORY" "SOURCES;LIBRARIES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "Usage: collrun_add_plugin(NAME SOURCES file... [LIBRARIES target...] [OUTPUT_DIRECTORY folder])")
  endif()
  if(NOT name MATCHES "^[A-Za-z0-9_]+$")
    message(FATAL_ERROR "The plugin name '${name}' may hold only letters, digits and _.")
  endif()

  set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin_exports.map")
  add_library(${name} MODULE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE collrun::sdk ${arg_LIBRARIES})
  collrun_keep_ptx(${name})
  # LINKER: would split the path at a comma.
  target_link_options(${name} PRIVATE "SHELL:-Xlinker \"--version-script=${exports}\"" "LINKER:-z,defs")
  set_target_properties(${name} PROPERTIES
    PREFIX lib
    SUFFIX .so
    LINK_DEPENDS "${exports}"
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    CUDA_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  if(arg_OUTPUT_DIRECTORY)
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${arg_OUTPUT_DIRECTORY}")
  endif()
endfunction()
