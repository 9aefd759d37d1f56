find_package(benchmark 1.7.1 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
# Boost.DLL needs only headers when it uses std::filesystem, and not every system has a CMake package for those.
find_path(COLLRUN_BOOST_INCLUDE_DIR boost/dll/shared_library.hpp REQUIRED)

# Everything but main, so that tests can link it. A toolkit's sources are in folders named for it.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/(without_[a-z]+|cuda_[a-z_]+)\\.cpp$")
add_library(collrun_runner STATIC ${sources})
target_include_directories(collrun_runner PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(collrun_runner SYSTEM PRIVATE "${COLLRUN_BOOST_INCLUDE_DIR}")
target_compile_definitions(collrun_runner PUBLIC COLLRUN_VERSION="${PROJECT_VERSION}" PRIVATE BOOST_DLL_USE_STD_FS)
target_link_libraries(collrun_runner
  PUBLIC collrun::sdk fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE benchmark::benchmark CLI11::CLI11 ${CMAKE_DL_LIBS})

# What --version and `collrun completion` print.
if(COLLRUN_HAS_CUDA)
  set(built_cuda_version "${CUDAToolkit_VERSION}")
endif()
if(COLLRUN_HAS_MPI)
  set(built_mpi_version "${MPI_CXX_VERSION}")
endif()
foreach(shell bash zsh fish)
  file(READ completion/collrun.${shell} ${shell}_completion)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS completion/collrun.${shell})
endforeach()
configure_file(build_facts.hpp.in build_facts.hpp @ONLY)
target_include_directories(collrun_runner PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
install(FILES completion/collrun.bash DESTINATION share/bash-completion/completions RENAME collrun)
install(FILES completion/collrun.zsh DESTINATION share/zsh/site-functions RENAME _collrun)
install(FILES completion/collrun.fish DESTINATION share/fish/vendor_completions.d)

include(page/embed.cmake)

# Only filling and checking buffers is hot. The rest compiles several times faster with little optimisation.
target_compile_options(collrun_runner PRIVATE "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>")
set_source_files_properties(validate/cpu_painter.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
# Each unit pays for the same headers, so few processors do best with few units.
cmake_host_system_information(RESULT processors QUERY NUMBER_OF_LOGICAL_CORES)
if(processors GREATER 4)
  set_target_properties(collrun_runner PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
else()
  set_target_properties(collrun_runner PROPERTIES UNITY_BUILD_BATCH_SIZE 48)
endif()

if(COLLRUN_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS */cuda_*.cpp */*.cu */cuda/*.cpp */cuda/*.cu)
  target_sources(collrun_runner PRIVATE ${cuda_sources})
  target_link_libraries(collrun_runner PRIVATE CUDA::cudart_static)
else()
  target_sources(collrun_runner PRIVATE world/without_cuda.cpp)
endif()

if(COLLRUN_HAS_NCCL)
  target_sources(collrun_runner PRIVATE world/nccl/communicators.cpp world/nccl/library.cpp world/nccl/window_pointers.cu)
  target_link_libraries(collrun_runner PRIVATE NCCL::headers)
else()
  target_sources(collrun_runner PRIVATE world/without_nccl.cpp)
endif()

if(COLLRUN_HAS_MPI)
  file(GLOB mpi_sources CONFIGURE_DEPENDS world/mpi/*.cpp)
  target_sources(collrun_runner PRIVATE ${mpi_sources})
  target_link_libraries(collrun_runner PRIVATE MPI::MPI_CXX)
else()
  target_sources(collrun_runner PRIVATE world/without_mpi.cpp)
endif()

add_executable(collrun main.cpp)
target_link_libraries(collrun PRIVATE collrun_runner)
set_target_properties(collrun PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${COLLRUN_PROGRAM_DIR}")
if(COLLRUN_HAS_NCCL)
  # NCCL is loaded at its first use, and looked for first where it was found.
  cmake_path(GET NCCL_LIBRARY PARENT_PATH nccl_folder)
  if(NOT nccl_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    set_property(TARGET collrun APPEND PROPERTY BUILD_RPATH "${nccl_folder}")
    set_property(TARGET collrun APPEND PROPERTY INSTALL_RPATH "${nccl_folder}")
  endif()
endif()
install(TARGETS collrun RUNTIME DESTINATION bin)

# Under these names collrun stands in for nccl-tests.
file(MAKE_DIRECTORY "${COLLRUN_PROGRAM_DIR}")
foreach(collective all_reduce reduce alltoallv all_gather reduce_scatter broadcast alltoall sendrecv)
  foreach(name ${collective}_perf ${collective}_perf_mpi)
    file(CREATE_LINK collrun "${COLLRUN_PROGRAM_DIR}/${name}" SYMBOLIC)
    install(FILES "${COLLRUN_PROGRAM_DIR}/${name}" DESTINATION bin)
    # Bash looks for a command's completion under the command's name.
    install(FILES completion/collrun.bash DESTINATION share/bash-completion/completions RENAME ${name})
  endforeach()
endforeach()
