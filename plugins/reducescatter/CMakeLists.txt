collrun_add_plugin(reducescatter SOURCES plugin.cpp LIBRARIES collrun_plugin_support
                   OUTPUT_DIRECTORY "${COLLRUN_PLUGIN_DIR}")
