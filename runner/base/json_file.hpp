// Reading a JSON file that a user names, with errors that say where a value of the wrong kind is.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace collrun::runner {

/// A value in the file. It borrows the parsed file and the refusal.
class JsonValue {
 public:
  /// Gets the way to a value, as in "benchmarks[3]" or "it", and what is wrong with it. It throws.
  using Refusal = std::function<void(const std::string& place, std::string_view cause)>;

  JsonValue(const nlohmann::json& value, const Refusal& refusal, std::string place = "it")
      : value_(&value), refusal_(&refusal), place_(std::move(place)) {}

  [[noreturn]] void refuse(std::string_view cause) const;
  /// A member that is null counts as absent.
  [[nodiscard]] bool has(const std::string& key) const;
  /// Refuses an object that lacks the member.
  [[nodiscard]] JsonValue operator[](const std::string& key) const;

  // These refuse a value of another kind.
  [[nodiscard]] std::vector<JsonValue> elements() const;
  [[nodiscard]] std::map<std::string, JsonValue> members() const;
  [[nodiscard]] std::string text() const;
  /// Whoever edits a file may well write a number without quotes.
  [[nodiscard]] std::string text_or_number() const { return value_->is_number() ? value_->dump() : text(); }
  [[nodiscard]] bool truth() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::uint64_t count() const;

  // The same for a member that may be absent.
  [[nodiscard]] std::vector<JsonValue> elements(const std::string& key) const;
  [[nodiscard]] std::string text(const std::string& key) const { return has(key) ? (*this)[key].text() : ""; }
  [[nodiscard]] bool truth(const std::string& key) const { return has(key) && (*this)[key].truth(); }
  [[nodiscard]] double number(const std::string& key) const { return has(key) ? (*this)[key].number() : std::nan(""); }

 private:
  const nlohmann::json& checked(bool is_right, std::string_view kind) const;

  const nlohmann::json* value_;
  const Refusal* refusal_;
  std::string place_;
};

/// Google Benchmark's bare NaN and Infinity become null. Throws a Failure that names the file and the cause.
nlohmann::json read_json_file(const std::string& path);

/// The texts, numbers and truth values of the file's "context", as text.
std::map<std::string, std::string> context_in(const nlohmann::json& file);

}  // namespace collrun::runner
