// Short lists, in the order of arrival.
#pragma once

#include <algorithm>
#include <set>
#include <type_traits>

#include "base/table.hpp"

namespace collrun::runner {

template <class Value>
void add_once(std::vector<Value>& values, const std::type_identity_t<Value>& value) {
  if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
}

template <class Value>
void append(std::vector<Value>& values, const std::vector<Value>& more) {
  values.insert(values.end(), more.begin(), more.end());
}

template <class Value>
void drop_repeats(std::vector<Value>& values) {
  std::set<Value> seen;
  std::erase_if(values, [&](const Value& value) { return !seen.insert(value).second; });
}

/// The `name` of each row of a table, or of what each row points to.
template <class Table>
std::vector<std::string> names_in(const Table& table) {
  std::vector<std::string> names;
  for (const auto& row : table) {
    if constexpr (requires { row->name; }) {
      names.emplace_back(row->name);
    } else {
      names.emplace_back(row.name);
    }
  }
  return names;
}

}  // namespace collrun::runner
