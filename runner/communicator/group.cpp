#include "communicator/group.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/mix.hpp"
#include "base/text.hpp"
#include "peer_group/socket_processes.hpp"
#include "spec/operands.hpp"

namespace collrun::runner {
namespace {

/// The caller's all-gather, which serves only to open sockets between the ranks.
class CallersProcesses final : public Processes {
 public:
  CallersProcesses(const collrun_communicator_settings& table, const SocketWaits& socket_waits)
      : table_(table), waits_(socket_waits) {}

  [[nodiscard]] int index() const override { return table_.rank; }
  [[nodiscard]] int count() const override { return table_.size; }
  [[nodiscard]] int memory_domain() const override { return 0; }
  [[nodiscard]] const SocketWaits& waits() const override { return waits_; }

  void all_gather(void* all, std::size_t bytes) override {
    const std::string mine(static_cast<const char*>(all) + bytes * static_cast<std::size_t>(index()), bytes);
    if (const std::int32_t status = table_.all_gather(table_.context, mine.data(), all, bytes); status != 0) {
      fail(Exit::communication, "the caller's all_gather returned {}.", status);
    }
  }

  void barrier() override { refuse(); }
  void broadcast(void* /*data*/, std::size_t /*bytes*/) override { refuse(); }
  std::vector<std::string> gather(const std::string& /*mine*/) override { refuse(); }
  std::unique_ptr<Processes> split(int /*group*/) override { refuse(); }
  std::unique_ptr<SharedSegment> share(std::uint64_t /*bytes*/) override { refuse(); }
  const void* plugin_communicator() override { return nullptr; }

 private:
  [[noreturn]] static void refuse() { throw std::logic_error("only the all-gather is the caller's"); }

  const collrun_communicator_settings& table_;
  const SocketWaits& waits_;
};

}  // namespace

SymmetricBlock::SymmetricBlock(MappedBlock block, std::uint64_t bytes, int rank)
    : mapped(std::move(block)),
      shown{sizeof shown,
            bytes,
            mapped.peers[static_cast<std::size_t>(rank)],
            mapped.peers.data(),
            mapped.multicast,
            COLLRUN_MEMORY_SYMMETRIC} {}

Group::Group(const CommunicatorSettings& settings)
    : settings_(settings), watch_(settings.table.rank, settings.table.size, settings.table.timeout_seconds) {
  CallersProcesses callers(settings.table, watch_);
  const std::vector<int> ranks = callers.exchange(settings.table.rank);
  for (int place = 0; place < callers.count(); ++place) {
    const int rank = ranks[static_cast<std::size_t>(place)];
    if (rank != place)
      fail(Exit::usage, "place {} of the all-gather belongs to a process that gave the rank {}.", place, rank);
  }
  processes_ = SocketProcesses::join(callers, 0);
  if (!processes_) {
    fail(Exit::usage,
         "the ranks cannot reach each other by a Unix socket. They must be on one host, in one network namespace, and "
         "of one user.");
  }
  watch_.start(*processes_);
}

void Group::open_device() {
  device_ = settings_.is_on_cpu() ? open_cpu_rank() : open_cuda_rank(settings_.table.device_index);
  watch_.attach(device_->words());
}

bool Group::shares_process(const std::vector<std::int32_t>& ranks) const {
  std::set<std::int64_t> ids;
  for (const std::int32_t rank : ranks) ids.insert(topology_.process_of(rank).id);
  return ids.size() < ranks.size();
}

void Group::connect_devices(bool wants_multicast) {
  barrier();
  topology_.processes = processes_->exchange(ProcessFacts::of_this_process());
  // Containers on one host may have names of their own.
  for (ProcessFacts& process : topology_.processes) process.host = topology_.processes.front().host;
  topology_.devices = processes_->exchange(device_->facts());
  topology_.hosts = topology_.peer_groups = Partition::by(topology_.host_keys());
  topology_.shared_devices = Partition::by(topology_.device_keys());
  topology_.describe_teams(settings_.table.rank, {&team_});
  team_.abort_word = &device_->words().abort_word;
  team_.wait_record = &device_->words().wait_record;

  const auto are_threads = [&](const std::vector<std::int32_t>& ranks) { return shares_process(ranks); };
  if (!settings_.is_on_cpu() && std::ranges::any_of(topology_.shared_devices.parts, are_threads)) {
    fail(Exit::usage,
         "ranks that share a GPU need a process each, since one that waits for the GPU would wait for the others.");
  }
  if (topology_.processes_take_turns() && team_.rank == 0) {
    warn(
        "Processes take turns on a GPU, which adds milliseconds to each call. To run them at once, start NVIDIA's "
        "MPS.");
  }
  const bool can_multicast = team_.size > 1 && team_.ranks_per_device == 1 &&
                             std::ranges::count(topology_.devices, 0, &DeviceFacts::has_multicast) == 0;
  has_multicast_ = device_->connect(*processes_, wants_multicast && can_multicast);
}

std::unique_ptr<SymmetricBlock> Group::allocate(std::uint64_t bytes) {
  if (bytes > std::uint64_t{1} << 48U) fail(Exit::error, "scratch of {} bytes is beyond any device's memory.", bytes);
  watch_.begin_step(mix(1, bytes), [&] { return fmt::format("an allocation of {} bytes", bytes); });
  const std::uint64_t rounded = in_whole_pages(std::max<std::uint64_t>(bytes, 1));
  auto block = std::make_unique<SymmetricBlock>(device_->allocate(rounded), rounded, team_.rank);
  barrier();
  return block;
}

void Group::barrier() {
  watch_.begin_step(2, [] { return "a barrier"; });
  processes_->barrier();
}

void Group::all_gather(const void* mine, void* all, std::size_t bytes) {
  watch_.begin_step(mix(3, bytes), [&] { return fmt::format("an exchange of {} bytes", bytes); });
  if (bytes == 0) return;
  std::memmove(static_cast<std::byte*>(all) + bytes * static_cast<std::size_t>(team_.rank), mine, bytes);
  processes_->all_gather(all, bytes);
}

void Group::drain() {
  watch_.wait_for([&] { device_->drain(); });
  watch_.throw_if_failed();
}

void Group::log(std::uint32_t level, const std::string& text) const {
  if (settings_.table.log != nullptr) settings_.table.log(settings_.table.context, level, text.c_str());
}

std::string Group::unmet_need(const Algorithm& algorithm) const {
  constexpr std::uint64_t known_needs = 2 * COLLRUN_NEEDS_OWN_ALLOCATOR - 1;
  if (algorithm.needs(~known_needs)) return "has a need that this collrun does not know";
  if (!algorithm.needed_extensions.empty()) {
    return fmt::format("needs the extension {}, which an application does not have",
                       printable(algorithm.needed_extensions.front()));
  }
  if (algorithm.needs(COLLRUN_NEEDS_MULTICAST) && !has_multicast_) return "needs multicast, which these ranks lack";
  if (algorithm.needs(COLLRUN_NEEDS_OWN_DEVICE) && !settings_.is_on_cpu() && team_.ranks_per_device > 1)
    return "needs a GPU for each rank";
  if (algorithm.needs(COLLRUN_NEEDS_OWN_PROCESS) && shares_process(topology_.hosts.parts.front()))
    return "needs a process for each rank";
  return {};
}

}  // namespace collrun::runner
