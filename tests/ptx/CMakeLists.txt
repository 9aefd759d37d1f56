find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT COLLRUN_HAS_CUDA OR NOT Python3_FOUND)
  return()
endif()

find_program(COLLRUN_CUOBJDUMP cuobjdump HINTS "${CUDAToolkit_BIN_DIR}")

# collrun_inspect_device_code(TEST TARGET [--require REGEX...] [--require-in-all REGEX...] [--within REGEX]
#                             [--allow OPCODE...])
#
# Reads the device code out of the built library.
function(collrun_inspect_device_code test target)
  if(NOT TARGET ${target})
    return()
  endif()
  add_test(NAME DeviceCode.${test}
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/inspect_plugin.py"
                   "${COLLRUN_CUOBJDUMP}" "$<TARGET_FILE:${target}>" ${ARGN})
  set_tests_properties(DeviceCode.${test} PROPERTIES LABELS ptx SKIP_RETURN_CODE 77)
endfunction()

set(flags st.release.sys ld.acquire.sys st.relaxed.sys.global.v2.b64 ld.relaxed.sys.global.v2.b64)
set(dependent_launch --require-in-all griddepcontrol.wait)
set(load_reduce multimem.ld_reduce.relaxed.sys.global)
set(load_reductions fence.proxy.alias ${load_reduce}.add.v4.f32 ${load_reduce}.add.acc::f32.v4.f16x2
    ${load_reduce}.add.acc::f32.v4.bf16x2 ${load_reduce}.max.v4.bf16x2 ${load_reduce}.min.s32 ${load_reduce}.add.u32)
if(NOT COLLRUN_SHORT_TYPE_LIST)
  list(APPEND load_reductions ${load_reduce}.add.f64 ${load_reduce}.max.s64 ${load_reduce}.min.u64)
endif()

collrun_inspect_device_code(ar_lsa ar_lsa ${dependent_launch} --require ${flags})
collrun_inspect_device_code(alltoallv alltoallv ${dependent_launch} --require ${flags})
collrun_inspect_device_code(allgather allgather ${dependent_launch} --require ${flags} fence.proxy.alias
                            multimem.st.relaxed.sys.global.v4.f32)
collrun_inspect_device_code(reducescatter reducescatter ${dependent_launch} --require ${flags} ${load_reductions})
collrun_inspect_device_code(reduce reduce ${dependent_launch} --require ${flags} ${load_reductions})
collrun_inspect_device_code(ar_multimem ar_multimem ${dependent_launch} --require ${flags} ${load_reductions}
                            multimem.st.relaxed.sys.global.v4.f32 multimem.st.relaxed.sys.global.b32)
collrun_inspect_device_code(ar_rmsnorm ar_rmsnorm ${dependent_launch} --require ${flags} fence.proxy.alias
                            ${load_reduce}.add.v4.f32 ${load_reduce}.add.acc::f32.v4.f16x2
                            ${load_reduce}.add.acc::f32.v4.bf16x2 multimem.st.relaxed.sys.global.v4.f32)
if(COLLRUN_HAS_NCCL)
  collrun_inspect_device_code(ar_hier ar_hier ${dependent_launch} --require ${flags})
endif()
if(COLLRUN_HAS_NCCL_DEVICE_API)
  # NCCL reads the description of a window, which never changes, with non-coherent loads.
  collrun_inspect_device_code(ar_devapi ar_devapi ${dependent_launch} --allow ld.global.nc.u32 ld.global.nc.u64
                              --require ld.acquire.sys multimem.red.release.sys ${load_reductions}
                              multimem.st.relaxed.sys.global.v4.f32)
endif()

# The team reductions keep their multicast loops in functions of their own, so each is inspected by name.
set(float_sums ${load_reduce}.add.f32 ${load_reduce}.add.v2.f32 ${load_reduce}.add.v4.f32
    ${load_reduce}.add.acc::f32.f16x2 ${load_reduce}.add.acc::f32.v4.f16x2 ${load_reduce}.add.acc::f32.v4.bf16x2)
set(stores multimem.st.relaxed.sys.global.b32 multimem.st.relaxed.sys.global.b64 multimem.st.relaxed.sys.global.v4.f32)
set(extremes ${load_reduce}.min.v4.f16x2 ${load_reduce}.max.v4.f16x2 ${load_reduce}.min.v4.bf16x2
    ${load_reduce}.max.v4.bf16x2)
collrun_inspect_device_code(shmem_reduce shmem_reduce ${dependent_launch} --require ${flags} fence.acq_rel.sys
                            ${load_reductions})
collrun_inspect_device_code(shmem_reduce_oneshot_and_twoshot shmem_reduce --within load_reduceILb1E
                            --require ${float_sums} ${stores})
collrun_inspect_device_code(shmem_reduce_local shmem_reduce --within load_reduceILb0E --require ${extremes}
                            ${load_reduce}.add.u32 ${load_reduce}.min.s32 ${load_reduce}.max.u32 ${load_reduce}.and.b32
                            ${load_reduce}.or.b32 ${load_reduce}.xor.b32)
collrun_inspect_device_code(shmem_reduce_tiles shmem_reduce --within reduce_rectangle
                            --require fence.proxy.alias ${float_sums} ${extremes} ${stores})

add_library(ptx_faulty_kernel MODULE faulty_kernel.cu)
target_compile_options(ptx_faulty_kernel PRIVATE -Xfatbin=-compress-all)
collrun_inspect_device_code(inspection_finds_every_fault ptx_faulty_kernel ${dependent_launch} --require multimem)
set_tests_properties(DeviceCode.inspection_finds_every_fault PROPERTIES PASS_REGULAR_EXPRESSION
  "non-coherent.*volatile.*a fence.*an atomic.*a flag.*wait is missing.*no kernel has multimem.*bytes of stack")
