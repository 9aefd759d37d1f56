if(COLLRUN_HAS_NCCL)
  collrun_add_plugin(nccl_baseline SOURCES plugin.cpp LIBRARIES collrun_plugin_support NCCL::NCCL ${CMAKE_DL_LIBS}
                     OUTPUT_DIRECTORY "${COLLRUN_PLUGIN_DIR}")
endif()
