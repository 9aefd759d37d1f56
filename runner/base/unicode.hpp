// Turning the bytes of a text file into valid UTF-8.
#pragma once

#include <string>

namespace collrun::runner {

/// Takes UTF-8, or UTF-16 that starts with a byte-order mark or an ASCII character, and drops the mark. Whatever is no
/// character becomes U+FFFD.
std::string as_utf8(std::string bytes);

}  // namespace collrun::runner
