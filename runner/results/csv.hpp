// Comma-separated values.
#pragma once

#include "base/json.hpp"
#include "results/results.hpp"

namespace collrun::runner {

/// A number or a truth value as it is, and null as nothing. Text is quoted, and no spreadsheet takes it for a formula.
std::string csv_field(const Json& value);

/// A header, and a line for each object in `rows`, which may lack a column.
std::string csv_text(const std::vector<std::string>& columns, const Json& rows);

/// The file of --csv, with one line for each case.
std::string cases_csv(const Results& results);

}  // namespace collrun::runner
