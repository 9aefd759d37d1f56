#include "host/instance.hpp"

#include "base/text.hpp"

namespace collrun::runner {

Instance::Instance(const Variant& variant, const collrun_team& team, void* stream, const Workload& workload,
                   Services services)
    : algorithm_(variant.algorithm()), link_(algorithm_, team.rank, std::move(services)) {
  const collrun_setup setup{.struct_size = sizeof setup,
                            .host = link_.table(),
                            .team = &team,
                            .values = variant.values(),
                            .stream = stream,
                            .max_bytes = workload.max_bytes,
                            .type_count = workload.types.size(),
                            .types = workload.types.data(),
                            .allocation_count = workload.allocations.size(),
                            .allocations = workload.allocations.data(),
                            .later_memory = workload.later_memory};
  const collrun_status status = algorithm_.table.create(algorithm_.original, &setup, &instance_, &message_);
  if (status != COLLRUN_DECLINED) {
    link_.check(status, "create", message_);
  } else {
    declined_ = text_of(message_).empty() ? "declined without a reason" : printable(text_of(message_));
  }
}

void Instance::launch(const collrun_call& call) {
  link_.is_launching.store(true, std::memory_order_relaxed);
  invoke("launch", algorithm_.table.launch, &call);
  link_.is_launching.store(false, std::memory_order_relaxed);
}

void Instance::group_end() {
  link_.is_launching.store(true, std::memory_order_relaxed);
  invoke("group_end", algorithm_.table.group_end);
  link_.is_launching.store(false, std::memory_order_relaxed);
}

}  // namespace collrun::runner
