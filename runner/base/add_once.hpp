// Short lists without repeats, in the order of arrival.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace collrun::runner {

template <class Value>
void add_once(std::vector<Value>& values, const std::type_identity_t<Value>& value) {
  if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
}

}  // namespace collrun::runner
