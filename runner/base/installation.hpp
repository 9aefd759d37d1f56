// The tree that this code was installed with. A build tree has the same layout.
#pragma once

#include <filesystem>

namespace collrun::runner {

/// The folder above the program's bin/, or above the lib/ of the library that holds this code.
const std::filesystem::path& installation_prefix();

/// The collrun program itself.
std::filesystem::path installed_program();

/// Names the interpreter for Python plugins. The wheel's commands set it to their own.
inline constexpr const char* python_variable = "COLLRUN_PYTHON";

/// The file that a user starts: the wheel's command where there is one, and otherwise the program.
std::filesystem::path program_to_start();

}  // namespace collrun::runner
