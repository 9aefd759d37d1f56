cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
project(dispatch LANGUAGES CXX)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES "80;90" CACHE STRING "GPU targets")
  enable_language(CUDA)
endif()

find_package(collrun 1.0 REQUIRED)
collrun_add_plugin(dispatch SOURCES plugin.cpp)
collrun_kernel_sources(dispatch kernel.cpp)
