# Installs the SDK, the kernels' headers and the manuals. The programs and the plugins have their rules in their own
# folders. No installed file names the prefix, so the tree can move.
include(CMakePackageConfigHelpers)

# The build tree mirrors the install tree, so find_package and `collrun new` work on both.
set(package_folder share/cmake/collrun)
set(built_package "${PROJECT_BINARY_DIR}/${package_folder}")
foreach(name collrun-config.cmake collrun_add_plugin.cmake collrun_keep_ptx.cmake collrun_kernel_sources.cmake
             plugin_exports.map)
  configure_file("${CMAKE_CURRENT_LIST_DIR}/${name}" "${built_package}/${name}" COPYONLY)
  install(FILES "${built_package}/${name}" DESTINATION ${package_folder})
endforeach()
write_basic_package_version_file("${built_package}/collrun-config-version.cmake"
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES "${built_package}/collrun-config-version.cmake" DESTINATION ${package_folder})

install(TARGETS collrun_sdk collrun_kernels collrun_support EXPORT collrun-targets INCLUDES DESTINATION include)
install(EXPORT collrun-targets NAMESPACE collrun:: DESTINATION ${package_folder})
export(EXPORT collrun-targets NAMESPACE collrun:: FILE "${built_package}/collrun-targets.cmake")
install(DIRECTORY sdk/include/ kernels/include/ DESTINATION include)

configure_file("${CMAKE_CURRENT_LIST_DIR}/collrun.pc.in" sdk/collrun.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/sdk/collrun.pc" DESTINATION share/pkgconfig)

install(DIRECTORY sdk/starters sdk/examples DESTINATION share/collrun PATTERN __pycache__ EXCLUDE)
if(NOT SKBUILD) # In a wheel, the Python package is the root of this tree.
  install(DIRECTORY sdk/python/collrun DESTINATION share/collrun/python PATTERN __pycache__ EXCLUDE)
endif()
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/collrun" "${PROJECT_BINARY_DIR}/share/doc/collrun")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/sdk/starters" "${PROJECT_BINARY_DIR}/share/collrun/starters" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/sdk/python" "${PROJECT_BINARY_DIR}/share/collrun/python" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/sdk" "${PROJECT_BINARY_DIR}/share/doc/collrun/sdk" SYMBOLIC)

# The manuals keep their folders, so that the links between them hold.
install(FILES README.md CHANGELOG.md DESTINATION share/doc/collrun)
install(FILES packaging/NOTICES packaging/Containerfile DESTINATION share/doc/collrun/packaging)
foreach(folder bench kernels packaging plugins runner sdk tests)
  file(GLOB_RECURSE pages RELATIVE "${PROJECT_SOURCE_DIR}" ${folder}/docs/*.md ${folder}/*.png ${folder}/*.svg)
  foreach(page ${folder}/README.md ${pages})
    cmake_path(GET page PARENT_PATH place)
    install(FILES ${page} DESTINATION share/doc/collrun/${place})
  endforeach()
endforeach()
