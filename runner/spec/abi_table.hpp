// Reading the tables and texts that a plugin hands over. What is wrong with one becomes a Failure that names `what`.
#pragma once

#include <algorithm>
#include <cstring>

#include "base/failure.hpp"
#include "spec/option.hpp"

namespace collrun::runner {

/// Fields that the plugin's version lacks are zero, and those that ours lacks are left out.
template <class Struct>
Struct copy_struct(const Struct* given, std::size_t first_size, const std::string& what) {
  if (given == nullptr) fail(Exit::error, "{} is a null pointer.", what);
  if (given->struct_size < first_size) {
    fail(Exit::error, "{} has struct_size {}, below the {} bytes of its first version. Set it with sizeof.", what,
         given->struct_size, first_size);
  }
  Struct copy{};
  std::memcpy(&copy, given, std::min<std::size_t>(given->struct_size, sizeof copy));
  return copy;
}

std::string optional_text(const char* text);
/// The same without the cut at 4,096 bytes, which is for names and descriptions.
std::string whole_text(const char* text);
std::string required_name(const char* text, const std::string& what);
void check_array(const void* array, std::uint64_t count, const std::string& what);

/// `noun` is "option" or "parameter".
std::vector<Option> read_options(const collrun_option* const* given, std::uint64_t count, const std::string& noun,
                                 const std::string& owner);

/// What a plugin wrote, even if it left out the NUL.
std::string text_of(const collrun_message& message);

}  // namespace collrun::runner
