collrun_add_plugin(ar_rmsnorm SOURCES plugin.cpp fused_norm.cpp LIBRARIES collrun_plugin_support
                   OUTPUT_DIRECTORY "${COLLRUN_PLUGIN_DIR}")
collrun_kernel_sources(ar_rmsnorm hop_kernels.cpp two_shot_kernels.cpp)
