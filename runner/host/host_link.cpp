#include "host/host_link.hpp"

#include <collrun/error.hpp>

#include "base/failure.hpp"
#include "base/text.hpp"

namespace collrun::runner {

void HostLink::check(collrun_status status, const char* function, const collrun_message& message) const {
  if (status == COLLRUN_OK) return;
  const Exit code = status == COLLRUN_ERROR_DEVICE          ? Exit::cuda
                    : status == COLLRUN_ERROR_COMMUNICATION ? Exit::communication
                    : ran_out_of_memory_                    ? Exit::usage
                                                            : Exit::error;
  const std::string cause = printable(text_of(message));
  const std::scoped_lock lock(detail_mutex_);
  fail(code, "{} failed in {} on rank {}: {}{}", algorithm_.full_name(), function, rank_,
       cause.empty() ? fmt::format("it returned the status {} and no message.", status) : cause, detail_);
}

collrun_status HostLink::serve(const collrun_host* host, collrun_message* message,
                               const std::function<void(Services&)>& body) {
  HostLink& self = *static_cast<HostLink*>(host->context);
  collrun_message unread{};
  return guarded(message != nullptr ? message : &unread, [&] {
    if (self.is_launching.load(std::memory_order_relaxed)) {
      throw Error(COLLRUN_ERROR,
                  "the host's collective services cannot be used inside launch. Use them in create or prepare.");
    }
    try {
      body(self.services_);
    } catch (const Failure& failure) {
      self.ran_out_of_memory_ |= failure.code() == Exit::usage;
      if (failure.code() == Exit::cuda) throw Error(COLLRUN_ERROR_DEVICE, failure.what());
      if (failure.code() == Exit::communication) throw Error(COLLRUN_ERROR_COMMUNICATION, failure.what());
      throw;
    }
  });
}

collrun_host HostLink::make_table() {
  collrun_host table{COLLRUN_ABI_MAJOR, COLLRUN_ABI_MINOR, sizeof table, this};
  table.allocate_scratch = [](auto host, std::uint64_t bytes, const collrun_allocation** scratch, auto message) {
    return serve(host, message, [&](Services& services) { *scratch = &services.allocator.allocate_scratch(bytes); });
  };
  table.all_gather = [](auto host, const void* mine, void* all, std::uint64_t bytes, auto message) {
    return serve(host, message, [&](Services& services) { services.bootstrap.all_gather(mine, all, bytes); });
  };
  table.barrier = [](auto host, auto message) {
    return serve(host, message, [](Services& services) { services.bootstrap.barrier(); });
  };
  table.log = [](const collrun_host* host, std::uint32_t level, const char* text) {
    HostLink& self = *static_cast<HostLink*>(host->context);
    collrun_message unread{};
    guarded(&unread, [&] {
      if (level == COLLRUN_LOG_DETAIL) {
        constexpr std::size_t max_detail_bytes = 16 << 10;
        const std::scoped_lock lock(self.detail_mutex_);
        self.detail_ =
            "\n" + printable_lines(std::string_view(text != nullptr ? text : "").substr(0, max_detail_bytes));
        return;
      }
      const std::string name = self.algorithm_.full_name();
      const std::string shown = printable(text != nullptr ? text : "");
      if (level >= COLLRUN_LOG_WARNING) return self.services_.log.warn(fmt::format("{}: {}", name, shown));
      self.services_.log.debug(fmt::format("{}, rank {}: {}", name, self.rank_, shown));
    });
  };
  table.get_extension = [](const collrun_host* host, const char* id) {
    const std::map<std::string, const void*>& extensions = static_cast<HostLink*>(host->context)->services_.extensions;
    const auto found = extensions.find(id != nullptr ? id : "");
    return found != extensions.end() ? found->second : nullptr;
  };
  table.heartbeat = [](const collrun_host* host, double seconds) {
    const HostLink& self = *static_cast<HostLink*>(host->context);
    collrun_message unread{};
    guarded(&unread, [&] { self.services_.log.heartbeat(self.rank_, seconds > 0 ? std::min(seconds, 1e7) : 0); });
  };
  return table;
}

}  // namespace collrun::runner
