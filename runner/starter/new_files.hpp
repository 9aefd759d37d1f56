// Writing several new files: all of them, or none.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace collrun::runner {

/// The text of each file, by name.
using FileTexts = std::map<std::string, std::string>;

/// Makes `folder` and its parents where they are missing. Fails, and leaves everything as it was, if a name is taken or
/// a file cannot be written.
void write_new_files(const std::filesystem::path& folder, const FileTexts& files);

}  // namespace collrun::runner
