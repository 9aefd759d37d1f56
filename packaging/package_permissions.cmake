# cpack runs this on the staged tree. Everybody may read a package's files, whatever the umask of whoever packs them.
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
