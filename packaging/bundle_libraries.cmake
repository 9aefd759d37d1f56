# cpack runs this on the staged tree. The archive brings its own {fmt} and Google Benchmark, whose file names differ
# between distributions. The program looks for them in libexec/collrun first. A .deb depends on their packages instead.
file(GLOB_RECURSE program "${CPACK_TEMPORARY_DIRECTORY}/collrun")
list(FILTER program INCLUDE REGEX "/bin/collrun$")
if(NOT CPACK_GENERATOR STREQUAL "TGZ" OR NOT program)
  return()
endif()

set(CMAKE_GET_RUNTIME_DEPENDENCIES_PLATFORM linux+elf)
set(CMAKE_GET_RUNTIME_DEPENDENCIES_TOOL objdump)
set(CMAKE_GET_RUNTIME_DEPENDENCIES_COMMAND "${CPACK_OBJDUMP_EXECUTABLE}")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_INCLUDE_REGEXES "^lib(fmt|benchmark)\\." PRE_EXCLUDE_REGEXES ".")
cmake_path(GET program PARENT_PATH folder)
file(MAKE_DIRECTORY "${folder}/../libexec/collrun")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE "${library}" "${folder}/../libexec/collrun/${name}")
endforeach()
