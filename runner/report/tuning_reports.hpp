// What a tuning found, for a reader and for --tuning.
#pragma once

#include <string>

#include "tune/logbook.hpp"

namespace collrun::runner {

/// A table for each call with the winner at each size, and then what was skipped or failed.
std::string tuning_console(const Logbook& logbook);

/// The file that read_tuning reads.
std::string tuning_json(const Logbook& logbook);

}  // namespace collrun::runner
