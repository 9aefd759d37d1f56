cmake_minimum_required(VERSION 3.25)
project(@NAME@ LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin REQUIRED)
endif()
if(NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "80;90" CACHE STRING "GPU targets")
endif()
enable_language(CUDA)

# The hint is the collrun that wrote this project. -Dcollrun_ROOT=FOLDER chooses another.
find_package(collrun 1.0 REQUIRED HINTS "@PREFIX@")

collrun_add_plugin(@NAME@ SOURCES plugin.cpp launch.cu)
set_target_properties(@NAME@ PROPERTIES CXX_STANDARD 20 CUDA_STANDARD 17)
