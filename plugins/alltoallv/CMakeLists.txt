collrun_add_plugin(alltoallv SOURCES plugin.cpp LIBRARIES collrun_plugin_support OUTPUT_DIRECTORY "${COLLRUN_PLUGIN_DIR}")
