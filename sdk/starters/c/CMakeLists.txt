cmake_minimum_required(VERSION 3.25)
project(@NAME@ LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# The hint is the collrun that wrote this project. -Dcollrun_ROOT=FOLDER chooses another.
find_package(collrun 1.0 REQUIRED HINTS "@PREFIX@")

collrun_add_plugin(@NAME@ SOURCES plugin.c)
