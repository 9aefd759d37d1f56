if(COLLRUN_HAS_NCCL_DEVICE_API)
  collrun_add_plugin(ar_devapi SOURCES plugin.cpp kernels.cu LIBRARIES collrun_plugin_support NCCL::NCCL ${CMAKE_DL_LIBS}
                     OUTPUT_DIRECTORY "${COLLRUN_PLUGIN_DIR}")
endif()
