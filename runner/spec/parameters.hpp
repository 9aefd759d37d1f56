// The parameters of a declared collective as text: "default", or "KEY=VALUE,..." in the order of the keys.
#pragma once

#include "spec/declaration.hpp"

namespace collrun::runner {

inline constexpr const char* default_parameters = "default";

std::string parameters_text(const Parameters& parameters);

/// Each combination that a flag names, as in "residual=full,sharded,bias=1". Throws a usage Failure.
std::vector<std::string> parse_parameters(const std::string& text, std::string_view flag);

/// One of those, as it was typed.
Parameters typed_parameters(const std::string& text);

/// The same for one collective, without the keys that it lacks. Throws a usage Failure for a value that it cannot take.
Parameters parameters_for(const Declaration& declaration, const std::string& text);

}  // namespace collrun::runner
