# cpack runs this on the staged tree. The archive brings its own libraries. A .deb depends on their packages instead.
include("${CMAKE_CURRENT_LIST_DIR}/copy_libraries.cmake")
file(GLOB_RECURSE program "${CPACK_TEMPORARY_DIRECTORY}/collrun")
list(FILTER program INCLUDE REGEX "/bin/collrun$")
if(CPACK_GENERATOR STREQUAL "TGZ" AND program)
  string(REGEX REPLACE "/bin/collrun$" "" prefix "${program}")
  collrun_copy_libraries("${prefix}" "${CPACK_OBJDUMP_EXECUTABLE}")
endif()
