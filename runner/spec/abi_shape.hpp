// A call's collrun_shape, with the values that it points to.
#pragma once

#include "spec/call.hpp"
#include "spec/option.hpp"

namespace collrun::runner {

class AbiShape : public collrun_shape {
 public:
  explicit AbiShape(const CallSpec& call);
  AbiShape(const AbiShape&) = delete;
  AbiShape& operator=(const AbiShape&) = delete;

 private:
  std::vector<OptionValue> values_;
  std::vector<collrun_value> views_;
};

}  // namespace collrun::runner
