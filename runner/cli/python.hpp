// Many builds of Python have no library to embed. So for a Python plugin, the program becomes the user's interpreter,
// which loads the same code as lib/libcollrun_program.so and runs the same command line: see python/entry.cpp.
#pragma once

#include <string>
#include <vector>

namespace collrun::runner {

/// Does not return if the words name a Python plugin, unless this process is the interpreter already.
void move_into_python_if_needed(const std::vector<std::string>& words);

}  // namespace collrun::runner
