include_guard(GLOBAL)

# collrun_keep_ptx(TARGET)
#
# Gives TARGET's kernels line information, and PTX for each GPU target beside the machine code. The memory-order trial of
# `collrun check` reads both. collrun_add_plugin and collrun_kernel_sources call this; a library of kernels needs it too.
function(collrun_keep_ptx target)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-lineinfo>")
  get_target_property(gpus ${target} CUDA_ARCHITECTURES)
  # For these words nvcc keeps the PTX of the newest GPU at most.
  if(gpus MATCHES "^(native|all|all-major)$")
    string(REPLACE "-" "_" word "${gpus}")
    string(TOUPPER "${word}" word)
    set(gpus "${CMAKE_CUDA_ARCHITECTURES_${word}}")
  endif()
  if(gpus MATCHES "^[0-9]")
    list(TRANSFORM gpus REPLACE "-real$" "")
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${gpus}")
  endif()
endfunction()
