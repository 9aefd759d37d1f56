# Plugins for the tests of the runner's guards. They are never installed or discovered.
if(NOT COLLRUN_BUILD_RUNNER)
  return()
endif()

set(folder "${PROJECT_BINARY_DIR}/tests/plugins")
collrun_add_plugin(plain_c SOURCES plain_c.c OUTPUT_DIRECTORY "${folder}")
collrun_add_plugin(configurable SOURCES configurable.c OUTPUT_DIRECTORY "${folder}")
collrun_add_plugin(declared SOURCES declared.cpp OUTPUT_DIRECTORY "${folder}")
add_custom_target(test_plugins DEPENDS plain_c configurable declared no_entry_point)
foreach(flaw wrong_data wrong_when_timed wrong_once overrun spoils_send spoils_send_once hangs ignores_abort crashes
        exits launch_fails other_major later_minor short_table null_launch bad_name odd_text declines_in_create
        crashes_on_load hangs_on_load)
  collrun_add_plugin(${flaw} SOURCES plain_c.c OUTPUT_DIRECTORY "${folder}")
  target_compile_definitions(${flaw} PRIVATE FLAW=${flaw})
  add_dependencies(test_plugins ${flaw})
endforeach()

add_library(no_entry_point MODULE no_entry_point.c)
set_target_properties(no_entry_point PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${folder}")
