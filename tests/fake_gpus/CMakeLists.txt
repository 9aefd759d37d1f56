# collrun's real host code on a machine that is not there: a CUDA runtime, driver and NVML with 8 GPUs, and several NCCLs.
# The folder's build tree mirrors the install tree, with the program and some plugins linked to the fake runtime.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT COLLRUN_BUILD_RUNNER OR NOT COLLRUN_BUILD_PLUGINS OR NOT COLLRUN_HAS_NCCL OR NOT Python3_FOUND)
  return()
endif()

find_package(fmt REQUIRED)
set(root "${CMAKE_CURRENT_BINARY_DIR}")
add_library(fake_gpus SHARED driver.cpp machine.cpp nvml.cpp runtime.cpp twins.cpp)
target_include_directories(fake_gpus PUBLIC "${PROJECT_SOURCE_DIR}/tests" PRIVATE "${PROJECT_SOURCE_DIR}/runner")
target_include_directories(fake_gpus SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(fake_gpus PRIVATE collrun::kernels PUBLIC fmt::fmt)
target_compile_options(fake_gpus PUBLIC -O0)
set_target_properties(fake_gpus PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${root}/driver")
file(MAKE_DIRECTORY "${root}/driver" "${root}/bin" "${root}/nccl/none")
foreach(name libcuda.so.1 libnvidia-ml.so.1)
  file(CREATE_LINK libfake_gpus.so "${root}/driver/${name}" SYMBOLIC)
endforeach()

file(TOUCH "${root}/nccl/none/libnccl.so.2") # It hides the real one, and cannot be loaded.
foreach(version 21903 22707 22809 22907 23207)
  add_library(fake_nccl_${version} MODULE nccl.cpp)
  target_link_libraries(fake_nccl_${version} PRIVATE fake_gpus)
  target_compile_definitions(fake_nccl_${version} PRIVATE FAKE_NCCL_VERSION=${version})
  target_link_options(fake_nccl_${version} PRIVATE LINKER:-soname,libnccl.so.2)
  set_target_properties(fake_nccl_${version} PROPERTIES OUTPUT_NAME nccl SUFFIX .so.2
                        LIBRARY_OUTPUT_DIRECTORY "${root}/nccl/${version}")
endforeach()

# The fake comes first, so the linker takes nothing from the static runtime. One call that runtime.cpp lacks would bring
# all of that in, and the tests would find no GPU.
function(collrun_link_to_fake_gpus target original)
  get_target_property(libraries ${original} LINK_LIBRARIES)
  target_link_libraries(${target} PRIVATE fake_gpus ${libraries})
  target_link_options(${target} PRIVATE LINKER:--no-as-needed "$<TARGET_PROPERTY:${original},LINK_OPTIONS>")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${original} LINKER_LANGUAGE CXX
                        RUNTIME_OUTPUT_DIRECTORY "${root}/bin" LIBRARY_OUTPUT_DIRECTORY "${root}/lib/collrun")
endfunction()

add_executable(collrun_on_fake_gpus $<TARGET_OBJECTS:collrun>)
collrun_link_to_fake_gpus(collrun_on_fake_gpus collrun)
file(CREATE_LINK "${PROJECT_BINARY_DIR}/libexec" "${root}/libexec" SYMBOLIC)
# libcollrun.so reads captures, which the fake runtime allows from CUDA 12.3.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.3)
  foreach(library collrun_program collrun_library)
    add_library(${library}_on_fake_gpus MODULE $<TARGET_OBJECTS:${library}>)
    collrun_link_to_fake_gpus(${library}_on_fake_gpus ${library})
    set_target_properties(${library}_on_fake_gpus PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${root}/lib"
                          OUTPUT_NAME "$<TARGET_PROPERTY:${library},OUTPUT_NAME>")
  endforeach()
endif()
file(CREATE_LINK "${PROJECT_BINARY_DIR}/share" "${root}/share" SYMBOLIC)
foreach(name all_reduce alltoall gather scatter hypercube)
  file(CREATE_LINK collrun "${root}/bin/${name}_perf" SYMBOLIC)
endforeach()
foreach(plugin allgather ar_devapi ar_hier ar_lsa ar_multimem ar_rmsnorm nccl_baseline)
  if(TARGET ${plugin})
    add_library(${plugin}_on_fake_gpus MODULE $<TARGET_OBJECTS:${plugin}>)
    collrun_link_to_fake_gpus(${plugin}_on_fake_gpus ${plugin})
  endif()
endforeach()
collrun_add_plugin(without_ptx SOURCES ../plugins/plain_c.c OUTPUT_DIRECTORY "${root}/more_plugins")
target_compile_definitions(without_ptx PRIVATE FLAW=claims_cuda)

set(environment "COLLRUN_BUILD_DIR=set:${PROJECT_BINARY_DIR}" "COLLRUN_BUILT_NCCL=set:${NCCL_VERSION}"
                "PYTHONPATH=set:${PROJECT_SOURCE_DIR}/tests/supervise")
# The cuobjdump of another CUDA may be unable to read the plugins.
get_filename_component(toolkit_programs "${CMAKE_CUDA_COMPILER}" DIRECTORY)
list(APPEND environment "PATH=path_list_prepend:${toolkit_programs}")
if(COLLRUN_HAS_MPI AND MPIEXEC_EXECUTABLE)
  list(APPEND environment "COLLRUN_MPIEXEC=set:${MPIEXEC_EXECUTABLE}")
endif()
file(GLOB modules CONFIGURE_DEPENDS *_test.py)
collrun_add_python_tests(MODULES ${modules} LABEL fake_machine ENVIRONMENT ${environment})
