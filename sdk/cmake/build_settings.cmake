# How collrun's own targets are compiled. Projects that only use the SDK never read this file.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "collrun needs g++ 11 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}. Set CXX to another.")
endif()

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree mirrors the install tree.
set(COLLRUN_PROGRAM_DIR "${PROJECT_BINARY_DIR}/bin")
set(COLLRUN_PLUGIN_DIR "${PROJECT_BINARY_DIR}/lib/collrun")
# Installed files go on finding the NCCL and the MPI that they were built with.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# LD_LIBRARY_PATH then still comes first, so that the user can choose another NCCL.
add_link_options(LINKER:--enable-new-dtags)

find_package(Threads REQUIRED)

# Designated initialisers leave members at their defaults on purpose.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
# GCC 12 sees overlap in plain string concatenation (GCC bug 105329).
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
add_compile_definitions(
  COLLRUN_HAS_CUDA=$<BOOL:${COLLRUN_HAS_CUDA}>
  COLLRUN_HAS_NCCL=$<BOOL:${COLLRUN_HAS_NCCL}>
  COLLRUN_HAS_NCCL_DEVICE_API=$<BOOL:${COLLRUN_HAS_NCCL_DEVICE_API}>
  COLLRUN_HAS_MPI=$<BOOL:${COLLRUN_HAS_MPI}>
  COLLRUN_SHORT_TYPE_LIST=$<BOOL:${COLLRUN_SHORT_TYPE_LIST}>)

if(COLLRUN_SANITIZER STREQUAL "thread")
  # An inlined memcpy of a wide pack would hide its accesses from the sanitizer.
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=thread;-O1;-g1;-fno-builtin>")
  add_link_options(-fsanitize=thread)
elseif(COLLRUN_SANITIZER STREQUAL "address")
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all;-O1;-g1>")
  add_link_options(-fsanitize=address -fsanitize=undefined)
elseif(COLLRUN_SANITIZER)
  message(FATAL_ERROR "COLLRUN_SANITIZER is '${COLLRUN_SANITIZER}'. Use thread or address, or leave it empty.")
endif()
