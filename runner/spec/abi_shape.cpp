#include "spec/abi_shape.hpp"

#include "spec/declaration.hpp"

namespace collrun::runner {
namespace {

collrun_shape shape_without_parameters(const CallSpec& call) {
  const std::uint64_t element_bytes = call.element_bytes();
  const bool has_traffic = call.collective->has_traffic;
  const collrun_scalar_place scalar_place = call.scalar_on_device ? COLLRUN_SCALAR_DEVICE : COLLRUN_SCALAR_HOST;
  return {.struct_size = sizeof(collrun_shape),
          .type = call.type,
          .op = call.op,
          .element_bytes = element_bytes,
          .count = has_traffic ? 0 : call.count,
          .max_pair_count = has_traffic && call.traffic ? call.traffic->largest_pair() / element_bytes : 0,
          .max_total_count = has_traffic && call.traffic ? call.traffic->largest_total() / element_bytes : 0,
          .send_offset = call.send_offset * element_bytes,
          .receive_offset = (call.in_place ? call.send_offset : call.receive_offset) * element_bytes,
          .root = call.root,
          .in_place = call.in_place ? 1U : 0U,
          .memory = call.memory,
          .scalar_place = call.op == COLLRUN_OP_MULSUM ? scalar_place : COLLRUN_SCALAR_NONE,
          .captured = call.graph ? 1U : 0U,
          .row_length = call.hidden != 0 && !has_traffic && call.count % call.hidden == 0 ? call.hidden : 0};
}

}  // namespace

AbiShape::AbiShape(const CallSpec& call) : collrun_shape(shape_without_parameters(call)) {
  if (call.collective->declaration == nullptr) return;
  for (const Option& parameter : call.collective->declaration->parameters) {
    const auto given = call.parameters.find(parameter.name);
    values_.push_back(given != call.parameters.end() ? parameter.parse(given->second) : parameter.default_value);
  }
  for (const OptionValue& value : values_) views_.push_back({value.integer, value.real, value.text.c_str()});
  parameters = views_.data();
}

}  // namespace collrun::runner
