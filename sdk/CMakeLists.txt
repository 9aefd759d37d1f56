add_library(collrun_sdk INTERFACE)
add_library(collrun::sdk ALIAS collrun_sdk)
set_target_properties(collrun_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(collrun_sdk INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")

include(cmake/collrun_add_plugin.cmake)
