// A file that is either replaced whole or left as it was.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace collrun::runner {

class OutputFile {
 public:
  /// Fails at once, naming `flag`, if the path cannot be written or leads to one of `inputs`, by any link.
  OutputFile(const std::string& path, std::string_view flag, const std::vector<std::string>& inputs);

  /// If that fails after all, the text is saved in the temporary folder, and the error says where.
  void write(std::string_view text) const;

  /// For text that a later one is to replace. It does nothing to a pipe or a device, and nothing if it fails.
  void write_interim(std::string_view text) const;

  /// Whether what is written to one would replace the other, or be mixed with it.
  [[nodiscard]] bool clashes_with(const OutputFile& other) const;
  [[nodiscard]] const std::string& flag() const { return flag_; }

 private:
  std::string given_;
  std::string flag_;
  std::filesystem::path target_;
  bool is_stream_ = false;  ///< A pipe or a device, which cannot be replaced.
};

/// For a command with several outputs, which must differ from its inputs and from each other.
class OutputFiles {
 public:
  explicit OutputFiles(std::vector<std::string> inputs) : inputs_(std::move(inputs)) {}

  /// Nothing for a flag that was not given.
  std::optional<OutputFile> claim(const std::optional<std::string>& path, std::string_view flag);

 private:
  std::vector<std::string> inputs_;
  std::vector<OutputFile> claimed_;
};

}  // namespace collrun::runner
