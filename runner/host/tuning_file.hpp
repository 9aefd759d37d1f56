// The tuning file. The reader looks only at the keys that it knows, so that a later collrun may add others.
#pragma once

#include "base/json.hpp"
#include "host/tuning.hpp"

namespace collrun::runner {

/// It changes only when an older collrun would misread a file. New keys do not change it.
inline constexpr int tuning_format = 1;

/// Throws a Failure that names the file and the cause.
Tuning read_tuning(const std::string& path);

/// The value of the file's "calls".
Json calls_json(const std::vector<TunedCall>& calls);
Json choice_json(const Choice& choice);

}  // namespace collrun::runner
