// Comma-separated values.
#pragma once

#include <string>

#include "report/results.hpp"

namespace collrun::runner {

/// A number or a truth value as it is, and null as nothing. Text is quoted, and no spreadsheet takes it for a formula.
std::string csv_field(const Json& value);

/// A header, and then one line for each case.
std::string cases_csv(const Results& results);

}  // namespace collrun::runner
