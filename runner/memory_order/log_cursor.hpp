// An event names only its rank, and a site within a kernel. The events before it tell which kernel that is.
#pragma once

#include "memory_order/trace.hpp"

namespace collrun::runner::memory_order {

class LogCursor {
 public:
  explicit LogCursor(const Trace& trace) : trace_(trace), steps_begun_(trace.steps.size()) {}

  /// Give it every event, in order. It returns the step that the event begins or is part of, or null if none fits.
  const Step* advance(const Event& event) {
    if (event.rank >= steps_begun_.size()) return nullptr;
    const std::vector<Step>& steps = trace_.steps[event.rank];
    std::size_t& begun = steps_begun_[event.rank];
    if (event.site == step_marker) return ++begun <= steps.size() ? &steps[begun - 1] : nullptr;
    return begun > 0 && begun <= steps.size() && event.site < steps[begun - 1].site_count ? &steps[begun - 1] : nullptr;
  }

  [[nodiscard]] bool has_steps_left(std::size_t rank) const { return steps_begun_[rank] < trace_.steps[rank].size(); }

 private:
  const Trace& trace_;
  std::vector<std::size_t> steps_begun_;
};

}  // namespace collrun::runner::memory_order
