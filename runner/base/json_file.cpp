#include "base/json_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "base/descriptor.hpp"
#include "base/failure.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace collrun::runner {
namespace {

[[noreturn]] void refuse_json_file(const std::string& path, std::string_view cause) {
  fail(Exit::error, "cannot read {}: {}.", printable(path), cause);
}

std::string json_file_bytes(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file.is_open() || fstat(file.number(), &status) != 0) refuse_json_file(path, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) refuse_json_file(path, "it is a folder. Name a JSON file");
  const auto check_size = [&](std::size_t size) {
    if (size > max_json_file_bytes) {
      refuse_json_file(path, "it is larger than the limit of " + exact_size(max_json_file_bytes));
    }
    return size;
  };
  std::string bytes;
  bytes.reserve(check_size(static_cast<std::size_t>(status.st_size)));
  std::vector<char> piece(std::size_t{1} << 16U);
  while (const ssize_t count = read(file.number(), piece.data(), piece.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse_json_file(path, std::strerror(errno));
    check_size(bytes.size() + static_cast<std::size_t>(count));  // A pipe has no size to check beforehand.
    bytes.append(piece.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

std::string with_null_for_nonfinite(std::string_view text) {
  constexpr std::array<std::string_view, 8> words{"NaN", "-NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf"};
  std::string strict;
  strict.reserve(text.size());
  std::size_t copied = 0;
  bool in_string = false;
  for (std::size_t place = 0; place < text.size(); ++place) {
    const char character = text[place];
    if (character == '"') in_string = !in_string;
    if (in_string && character == '\\') ++place;
    if (in_string || (character != '-' && character < 'I')) continue;
    for (const std::string_view word : words) {
      if (!text.substr(place).starts_with(word)) continue;
      strict.append(text.substr(copied, place - copied)).append("null");
      copied = place + word.size();
      place = copied - 1;
      break;
    }
  }
  return strict.append(text.substr(copied));
}

/// The library's own builder has no limit on depth, searches an ordered object for every new key, and copies all of its
/// values whenever it grows. This one makes each object once, when its members are known.
class BoundedJsonBuilder {
 public:
  BoundedJsonBuilder(const std::string& path, std::string_view text) : path_(path), text_(text) {}

  Json build() {
    // The parser would take a zero byte for the end of the file.
    if (const std::size_t zero = text_.find('\0'); zero != std::string_view::npos) refuse_at(zero);
    Json::sax_parse(text_.data(), text_.data() + text_.size(), this);
    return std::move(values_.front());
  }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(value); }
  bool binary(Json::binary_t& /*value*/) { return false; }
  bool key(std::string& name) {
    keys_.push_back(name);
    return true;
  }

  bool start_object(std::size_t size) { return start_array(size); }
  bool start_array(std::size_t /*size*/) {
    if (starts_.size() == max_json_depth) {
      refuse_json_file(path_, fmt::format("it is nested deeper than the limit of {} levels", max_json_depth));
    }
    starts_.push_back(values_.size());
    return true;
  }

  bool end_array() {
    const auto first = values_.begin() + static_cast<std::ptrdiff_t>(starts_.back());
    return close(Json::array_t(std::make_move_iterator(first), std::make_move_iterator(values_.end())));
  }

  bool end_object() {
    const std::size_t count = values_.size() - starts_.back();
    const auto first_key = keys_.end() - static_cast<std::ptrdiff_t>(count);
    std::vector<std::string_view> sorted(first_key, keys_.end());
    std::sort(sorted.begin(), sorted.end());
    if (const auto twin = std::adjacent_find(sorted.begin(), sorted.end()); twin != sorted.end()) {
      refuse_json_file(path_, fmt::format("an object has the key \"{}\" twice", printable(twin->substr(0, 100))));
    }
    Json::object_t object;
    object.reserve(count);
    std::size_t value = starts_.back();
    for (auto name = first_key; name != keys_.end(); ++name) {
      object.emplace_back(std::move(*name), std::move(values_[value++]));
    }
    keys_.erase(first_key, keys_.end());
    return close(std::move(object));
  }

  /// `position` counts the bytes read, and the end of the file as one more.
  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) {
    if (position <= text_.size() || starts_.empty()) refuse_at(std::min(position, text_.size()) - 1);
    refuse_json_file(path_, "it is cut short. Copy or write it again");
  }

 private:
  bool add(Json value) {
    values_.push_back(std::move(value));
    return true;
  }

  bool close(Json container) {
    values_.resize(starts_.back());
    starts_.pop_back();
    return add(std::move(container));
  }

  [[noreturn]] void refuse_at(std::size_t place) const {
    const std::string_view before = text_.substr(0, place);
    refuse_json_file(
        path_, fmt::format("it is not JSON at line {}, column {}", std::count(before.begin(), before.end(), '\n') + 1,
                           place - before.rfind('\n')));
  }

  const std::string& path_;
  std::string_view text_;
  std::vector<Json> values_;         ///< The members so far of all open arrays and objects.
  std::vector<std::string> keys_;    ///< Those of the objects' members.
  std::vector<std::size_t> starts_;  ///< Where in values_ each open array or object starts.
};

}  // namespace

Json read_json_file(const std::string& path) {
  const std::string text = with_null_for_nonfinite(as_utf8(json_file_bytes(path)));
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) refuse_json_file(path, "it is empty");
  return BoundedJsonBuilder(path, text).build();
}

}  // namespace collrun::runner
