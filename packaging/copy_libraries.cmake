# collrun_copy_libraries(PREFIX OBJDUMP)
#
# Gives an installed tree its own {fmt} and Google Benchmark, whose file names differ between distributions. The program
# and the libraries look for them in libexec/collrun first.
function(collrun_copy_libraries prefix objdump)
  set(CMAKE_GET_RUNTIME_DEPENDENCIES_PLATFORM linux+elf)
  set(CMAKE_GET_RUNTIME_DEPENDENCIES_TOOL objdump)
  set(CMAKE_GET_RUNTIME_DEPENDENCIES_COMMAND "${objdump}")
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${prefix}/bin/collrun" RESOLVED_DEPENDENCIES_VAR libraries
       PRE_INCLUDE_REGEXES "^lib(fmt|benchmark)\\." PRE_EXCLUDE_REGEXES ".")
  file(MAKE_DIRECTORY "${prefix}/libexec/collrun")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE "${library}" "${prefix}/libexec/collrun/${name}" ONLY_IF_DIFFERENT)
  endforeach()
endfunction()
