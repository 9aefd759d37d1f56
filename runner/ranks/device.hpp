// One rank's processor and stream: a GPU, or the CPU, where all work is done by the time that it is queued.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "peer_group/device_facts.hpp"
#include "spec/call.hpp"

namespace collrun::runner {

/// Words that the host and the device both reach.
struct Signals {
  std::uint32_t abort_word = 0;
  std::uint32_t gate = 0;          ///< The host writes a gate's ticket here to open it.
  std::uint32_t expired_gate = 0;  ///< A gate writes its ticket here when it stops waiting for that.
  collrun_wait_record wait_record{};
};

/// Work that was captured once. Each call replays it.
using Graph = std::function<void()>;

/// The steps of one timed sample. A GPU queues them behind a gate, so that the host's launch cost is left out.
struct Sample {
  std::function<void()> lead_in;  ///< An untimed call, which lines the ranks up.
  std::function<void()> launch;   ///< Timed, `launches` times.
  std::uint64_t launches = 1;
  std::uint64_t gated_launches = 0;  ///< How many of them are to wait behind the gate. 0 for no gate.
  std::function<void()> barrier;     ///< Of all ranks.
};

/// Points in time, in the order of a device's work.
class TimeMarks {
 public:
  virtual ~TimeMarks() = default;
  /// Queues the mark of that number.
  virtual void set(std::size_t mark) = 0;
  /// Once the stream is idle.
  [[nodiscard]] virtual double seconds_between(std::size_t first, std::size_t second) const = 0;
};

struct SampleTime {
  double seconds = 0;  ///< This rank's, for the timed launches.
  /// Those that were queued while the gate held. If fewer than were meant to be, the device began without the rest.
  std::uint64_t gated_launches = 0;
};

/// Used on its rank's thread only. While any rank's kernel may be waiting for another, no rank may allocate or free.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual DeviceFacts facts() const = 0;
  [[nodiscard]] virtual void* stream() const = 0;
  virtual Signals& signals() = 0;

  /// Aligned to `allocation_alignment`, and not initialised.
  virtual Memory allocate(std::uint64_t bytes, collrun_memory memory) = 0;

  /// Queues a copy between two places in the device's memory.
  virtual void copy(void* to, const void* from, std::uint64_t bytes) = 0;

  /// Queues a plainly launched kernel that reads `result`, and writes `input` with the values that it has. A GPU also
  /// touches the rest of the 16 bytes at each end.
  virtual void compute_between(std::span<const std::byte> result, std::span<std::byte> input) = 0;
  /// Queues what drives the buffers out of the caches. A GPU reads `other_memory` for that.
  virtual void evict(const std::vector<std::span<std::byte>>& buffers, std::span<const std::byte> other_memory) = 0;

  // These return when the stream is idle.
  virtual void drain() = 0;
  virtual void zero(void* memory, std::uint64_t bytes) = 0;
  /// Between the host's memory and the device's, either way.
  virtual void transfer(void* to, const void* from, std::uint64_t bytes) = 0;

  /// Records what `queue` puts on the stream. The CPU has no graphs, and calls `queue` again for each replay.
  virtual Graph capture(std::function<void()> queue) = 0;

  /// For a profiler, while the result lives: a range of this thread with that name and, if `leads`, one of the process.
  [[nodiscard]] virtual std::shared_ptr<void> mark_range(const std::string& /*name*/, bool /*leads*/) {
    return nullptr;
  }

  virtual SampleTime time(const Sample& sample) = 0;
  virtual std::unique_ptr<TimeMarks> make_time_marks(std::size_t count) = 0;
};

class Processes;
struct DeviceMemoryOffer;

/// How a GPU is doing, in words. Empty where that cannot be read.
struct GpuState {
  std::string text;
  std::string slowdown;  ///< What holds its clocks down, if that is a fault of the machine.
};

enum class Stream : std::uint8_t { own, null };

struct DeviceTraits {
  std::string name;                  ///< As an algorithm names its device.
  std::string title;                 ///< In messages.
  std::string timer;                 ///< What times a sample, for the context.
  int count = 1;                     ///< That this process sees.
  int max_rank_threads = max_ranks;  ///< Of one process on one device.
  bool has_streams = false;          ///< A launch only queues work, and a kernel that waits cannot be stopped.
  bool has_graphs = false;
  bool has_host_memory = false;  ///< Its memory comes zeroed, and the processes of a host can share it.
  bool uses_host_cores = false;  ///< All ranks of a host share its cores, so large teams are slow.
  /// Read plus written, by one core or SM. It lies well above any hardware's, so that no sound kernel is accused.
  double impossible_bytes_per_second = 0;
  std::map<std::string, std::string> facts;  ///< For the context: versions and settings.
};

/// The devices of one kind in this process: its GPUs, or the CPU.
class DeviceKind : public DeviceTraits {
 public:
  explicit DeviceKind(DeviceTraits traits) : DeviceTraits(std::move(traits)) {}
  virtual ~DeviceKind() = default;

  /// Makes that device current on the calling thread.
  [[nodiscard]] virtual std::unique_ptr<Device> open(int index, Stream stream) const = 0;
  /// Lets each of these devices address what the others `allocate`. False if some pair cannot.
  [[nodiscard]] virtual bool connect(const std::vector<int>& /*indices*/) const { return true; }
  /// Collective. Finds out by trying. It is not for host memory.
  [[nodiscard]] virtual DeviceMemoryOffer share_memory(Processes& all, const PeerGroupPlan& plan) const = 0;
  [[nodiscard]] virtual GpuState state_of(const DeviceFacts& /*device*/) const { return {}; }
  /// The back-to-back calls of one timed sample, for calls of that size.
  [[nodiscard]] virtual std::uint64_t calls_per_sample(std::uint64_t bytes, bool in_graph) const = 0;
};

}  // namespace collrun::runner
