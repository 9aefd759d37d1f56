// The collrun_host through which a plugin calls back on one rank, and what becomes of the statuses that it returns.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "host/algorithm.hpp"
#include "host/services.hpp"

namespace collrun::runner {

/// It cannot move, because its table points to it.
class HostLink {
 public:
  HostLink(const Algorithm& algorithm, int rank, Services services)
      : algorithm_(algorithm), rank_(rank), services_(std::move(services)) {}

  [[nodiscard]] const collrun_host* table() const { return &table_; }
  /// A status other than COLLRUN_OK becomes a Failure that names the algorithm, the function and the rank.
  void check(collrun_status status, const char* function, const collrun_message& message) const;

  std::atomic<bool> is_launching = false;  ///< The collective services are then refused.

 private:
  collrun_host make_table();
  static collrun_status serve(const collrun_host* host, collrun_message* message,
                              const std::function<void(Services&)>& body);

  const Algorithm& algorithm_;
  int rank_;
  Services services_;
  collrun_host table_ = make_table();
  bool ran_out_of_memory_ = false;  // Then a failure is no fault of the plugin's.
  mutable std::mutex detail_mutex_;
  std::string detail_;  // Of the next failure, after a line break.
};

}  // namespace collrun::runner
