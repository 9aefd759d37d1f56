// JSON as the runner writes it: keys in order, and always valid.
#pragma once

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace collrun::runner {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null. Characters that would
/// steer a terminal are written as escapes.
inline std::string to_text(const Json& value, int indent = -1) {
  return printable_lines(value.dump(indent, ' ', false, Json::error_handler_t::replace));
}

}  // namespace collrun::runner
