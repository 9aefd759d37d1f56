collrun_add_plugin(allgather SOURCES plugin.cpp pushes.cpp LIBRARIES collrun_plugin_support
                   OUTPUT_DIRECTORY "${COLLRUN_PLUGIN_DIR}")
collrun_kernel_sources(allgather kernels.cpp)
