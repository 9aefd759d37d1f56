// One algorithm on one call: a row of the results.
#pragma once

#include "session/session.hpp"
#include "spec/case_name.hpp"

namespace collrun::runner {

struct Case {
  /// `group` is the process's under --split.
  Case(const Variant& runs, CallSpec on_call, std::uint64_t size, int group = -1)
      : variant(&runs),
        call(std::move(on_call)),
        swept_bytes(size),
        name(case_name(call, runs.algorithm().full_name(), runs.changed(), size, group)) {}

  /// A command line that runs just this case, on the same data.
  [[nodiscard]] std::string repeat_command(const Session& session) const {
    CallSelection calls = session.selection.calls;
    calls.choose_size(swept_bytes);
    for (const Axis& axis : all_axes()) {
      calls.values.erase(axis.key);
      if (!axis.applies(call)) continue;
      const std::string value = axis.values.get(call);
      if (value != axis.usual || axis.key == "type" || axis.key == "op") calls.values[axis.key] = {value};
    }
    return session.command_line("", *variant, calls);
  }

  const Variant* variant;
  CallSpec call;
  std::uint64_t swept_bytes;
  std::string name;
  std::string path;          ///< What the algorithm said that it would do.
  bool is_tuned = false;     ///< Whether --tuning chose it.
  bool is_own_best = false;  ///< It did so among the options of this algorithm alone.
};

/// The call as its algorithm gets it: one that needs unregistered buffers has plain memory in place of symmetric.
inline CallSpec call_as_given(CallSpec call, const Algorithm& algorithm) {
  call.memory = algorithm.memory_for(call.memory);
  return call;
}

}  // namespace collrun::runner
