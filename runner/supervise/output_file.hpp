// The outputs that the user has named, and writing them so that one that fails or stalls costs none of the others.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace collrun::runner {

class OutputFile {
 public:
  enum class Kind : std::uint8_t {
    file,
    stream,    ///< A pipe or a device, which cannot be replaced and may make the writer wait.
    standard,  ///< Whatever this process's standard output or error is.
  };

  /// Fails at once, naming `flag`, if the path cannot be written or leads to one of `inputs`, by any link.
  OutputFile(const std::string& path, std::string_view flag, const std::vector<std::string>& inputs);

  /// Not for a stream. If it fails after all, the text is saved in the temporary folder, and reported as lost output.
  void write(std::string_view text) const;

  /// For text that a later one is to replace. It does nothing to a stream, and nothing if it fails.
  void write_interim(std::string_view text) const;

  /// Whether what is written to one would replace the other, or be mixed with it.
  [[nodiscard]] bool clashes_with(const OutputFile& other) const;
  [[nodiscard]] const std::string& flag() const { return flag_; }
  [[nodiscard]] const std::string& path() const { return given_; }
  [[nodiscard]] Kind kind() const { return kind_; }

  /// Saves `text` in the temporary folder, and reports the failure that errno describes.
  void report_failure(std::string_view text) const;

 private:
  [[nodiscard]] bool store(std::string_view text) const;

  std::string given_;
  std::string flag_;
  Kind kind_ = Kind::file;
  std::filesystem::path target_;  // Of a file.
  int standard_descriptor_ = -1;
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

struct Delivery {
  OutputFile file;
  std::string text;
};

/// Writes the files, then whatever the streams take without a wait, and calls `print_report`. Only then does it wait
/// for the streams' readers, side by side, until they have all or a stop signal has come and they stall for a second.
/// What cannot be written is reported as lost output.
void deliver(const std::vector<Delivery>& deliveries, const std::function<void()>& print_report);

}  // namespace collrun::runner
