// The host's services, as methods that throw.
#pragma once

#include <collrun/plugin.h>
#include <collrun/error.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace collrun {

/// A view that an instance may copy and keep. See collrun_host for which services are collective.
class Host {
 public:
  Host(const collrun_host& host, const collrun_team& team) : host_(&host), team_size_(team.size) {}

  [[nodiscard]] const collrun_allocation& allocate_scratch(std::uint64_t bytes) const {
    const collrun_allocation* scratch = nullptr;
    collrun_message message{};
    check(host_->allocate_scratch(host_, bytes, &scratch, &message), message);
    return *scratch;
  }

  template <class Value>
  [[nodiscard]] std::vector<Value> all_gather(const Value& mine) const {
    static_assert(std::is_trivially_copyable_v<Value>, "all_gather copies bytes");
    std::vector<Value> all(static_cast<std::size_t>(team_size_));
    collrun_message message{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are worth gathering too
    check(host_->all_gather(host_, &mine, all.data(), sizeof(Value), &message), message);
    return all;
  }

  void barrier() const {
    collrun_message message{};
    check(host_->barrier(host_, &message), message);
  }

  void debug(const std::string& text) const { host_->log(host_, COLLRUN_LOG_DEBUG, text.c_str()); }
  void warn(const std::string& text) const { host_->log(host_, COLLRUN_LOG_WARNING, text.c_str()); }
  /// Lines for the report of the failure that is about to be thrown.
  void add_detail(const std::string& text) const { host_->log(host_, COLLRUN_LOG_DETAIL, text.c_str()); }

  /// No rank is taken for hung for that long. A host of ABI 1.0 ignores it.
  void heartbeat(double seconds) const {
    if (COLLRUN_HAS_FIELD(host_, collrun_host, heartbeat)) host_->heartbeat(host_, seconds);
  }

  /// Null if the host lacks it.
  template <class Extension>
  [[nodiscard]] const Extension* find_extension(const char* id) const {
    return static_cast<const Extension*>(host_->get_extension(host_, id));
  }

  /// An extension that the algorithm lists in `needed_extensions`.
  template <class Extension>
  [[nodiscard]] const Extension& extension(const char* id) const {
    const auto* found = find_extension<Extension>(id);
    if (found == nullptr) {
      throw Error(COLLRUN_ERROR, std::string("the host has no extension ") + id + ". List it in needed_extensions.");
    }
    return *found;
  }

 private:
  static void check(collrun_status status, const collrun_message& message) {
    if (status != COLLRUN_OK) throw Error(status, message.text);
  }

  const collrun_host* host_;
  std::int32_t team_size_;
};

}  // namespace collrun
