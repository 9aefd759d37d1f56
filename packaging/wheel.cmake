# What a wheel adds to the install tree. scikit-build-core reads pyproject.toml for the rest.
install(CODE "include([==[${CMAKE_CURRENT_LIST_DIR}/copy_libraries.cmake]==])
              collrun_copy_libraries(\"\${CMAKE_INSTALL_PREFIX}\" [==[${CMAKE_OBJDUMP}]==])")
