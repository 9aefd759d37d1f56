if(COLLRUN_HAS_NCCL)
  collrun_add_plugin(nccl_baseline SOURCES plugin.cpp LIBRARIES NCCL::NCCL CUDA::cudart_static ${CMAKE_DL_LIBS}
                     OUTPUT_DIRECTORY "${COLLRUN_PLUGIN_DIR}")
  target_include_directories(nccl_baseline PRIVATE ..)
endif()
