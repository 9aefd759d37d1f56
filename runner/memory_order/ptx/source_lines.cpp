#include "memory_order/ptx/source_lines.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace collrun::runner::memory_order {
namespace {

/// Beyond this the outer calls are left out.
constexpr std::size_t max_source_length = 400;

/// nvcc reaches its own headers through the folder of its program.
bool is_toolkit_header(std::string_view path) { return path.find("/bin/../") != std::string_view::npos; }

}  // namespace

void SourceLines::read(std::string_view directive) {
  std::vector<std::string> words = split(replace_all(replace_all(directive, "\t", " "), ",", " "), ' ');
  std::erase(words, "");
  current_.clear();
  if (words.size() < 4) return;
  const auto place_at = [&](std::size_t at) { return join({words[at], words[at + 1], words[at + 2]}, " "); };
  const auto text_at = [&](std::size_t at) {
    const auto file = files_.find(words[at]);
    if (file == files_.end() || words[at + 1] == "0" || is_toolkit_header(file->second)) return std::string();
    return printable(fmt::format("{}:{}", file->second.substr(file->second.rfind('/') + 1), words[at + 1]));
  };
  current_ = text_at(1);
  if (const std::size_t call = words.size() - 3; call > 4 && words[call - 1] == "inlined_at") {
    const auto known = latest_.find(place_at(call));
    const std::string callers = known != latest_.end() ? known->second : text_at(call);
    current_ += (current_.empty() || callers.empty() ? "" : ", from ") + callers;
  }
  if (current_.size() > max_source_length) {
    current_.resize(std::min(current_.rfind(", from ", max_source_length), max_source_length));
  }
  latest_[place_at(1)] = current_;
}

}  // namespace collrun::runner::memory_order
