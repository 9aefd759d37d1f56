// One rank's instance of an algorithm: the calls into the plugin. They throw a Failure where those fail.
#pragma once

#include <optional>

#include "host/host_link.hpp"

namespace collrun::runner {

/// What an instance is told of the calls to come.
struct Workload {
  std::uint64_t max_bytes = 0;
  std::vector<collrun_type> types;
  std::vector<const collrun_allocation*> allocations;
  std::uint64_t later_memory = 0;  ///< As in collrun_setup.
};

/// The caller keeps the ranks in step, as collrun/plugin.h demands of each function.
class Instance {
 public:
  /// Calls the plugin's `create`. The variant, the team and the services outlive the instance.
  Instance(const Variant& variant, const collrun_team& team, void* stream, const Workload& workload, Services services);

  /// The plugin's reason, if it declined on this rank. Then only `destroy` may follow.
  [[nodiscard]] const std::optional<std::string>& declined() const { return declined_; }

  void prepare(const collrun_call& call) { invoke("prepare", algorithm_.table.prepare, &call); }
  void launch(const collrun_call& call);
  void group_begin() { invoke("group_begin", algorithm_.table.group_begin); }
  void group_end();
  void after_capture() { invoke("after_capture", algorithm_.table.after_capture); }
  void add_allocation(const collrun_allocation& allocation) {
    invoke("add_allocation", algorithm_.table.add_allocation, &allocation);
  }
  void remove_allocation(const collrun_allocation& allocation) {
    invoke("remove_allocation", algorithm_.table.remove_allocation, &allocation);
  }
  /// Without it, as after a failure, the plugin's instance is left as it is.
  void destroy() {
    link_.is_launching = false;  // A launch that could not be captured has left it set.
    invoke("destroy", declined_ ? nullptr : algorithm_.table.destroy);
  }

 private:
  template <class Function, class... Arguments>
  void invoke(const char* name, Function* function, Arguments... arguments) {
    message_.text[0] = '\0';
    if (function != nullptr) link_.check(function(instance_, arguments..., &message_), name, message_);
  }

  const Algorithm& algorithm_;
  HostLink link_;
  collrun_instance* instance_ = nullptr;
  collrun_message message_{};
  std::optional<std::string> declined_;
};

}  // namespace collrun::runner
