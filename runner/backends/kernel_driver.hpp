// What it takes to run other kernels in the place of a plugin's: a view of what a launch queues, and a loader of PTX.
#pragma once

#include <optional>
#include <stdexcept>

#include "memory_order/trace.hpp"
#include "ranks/device.hpp"

namespace collrun::runner {

/// Why a call cannot run as twins. That is no fault of the plugin's.
class NoTwin : public std::runtime_error {
 public:
  explicit NoTwin(const std::string& reason, bool is_beyond_model = false)
      : std::runtime_error(reason), is_unmodelled(is_beyond_model) {}

  bool is_unmodelled;  ///< All that twins need is there, but the call does something that they cannot follow.
};

/// Handles of the driver's.
enum class KernelHandle : std::uintptr_t {};
enum class ModuleHandle : std::uintptr_t {};

struct CapturedKernel {
  KernelHandle handle{};
  std::string name;
  int ptx_target = 0;  ///< The compute capability that its source was compiled for.
  std::uint64_t blocks = 0;
  std::uint32_t threads = 0;
  int blocks_per_processor = 0;  ///< That can be resident at once.
  bool is_dependent_launch = false;
};

/// A kernel, a copy or a memset.
struct CapturedStep {
  std::optional<CapturedKernel> kernel;
  std::vector<memory_order::Range> reads;  ///< Of what is no kernel.
  std::vector<memory_order::Range> writes;
  bool reads_host_memory = false;
  /// Puts it on the stream, with that kernel in the place of its own, and never as a dependent launch.
  std::function<void(KernelHandle)> queue;
};

/// Made and used on its rank's thread.
class KernelDriver {
 public:
  virtual ~KernelDriver() = default;

  /// What `queue` would put on the stream, in order. Nothing runs. It throws NoTwin if that is no chain of such steps.
  virtual std::vector<CapturedStep> capture(const std::function<void()>& queue) = 0;

  [[nodiscard]] virtual ModuleHandle module_of(KernelHandle kernel) const = 0;
  [[nodiscard]] virtual std::optional<memory_order::Range> find_variable(ModuleHandle module,
                                                                         const std::string& name) const = 0;
  /// Queues a kernel without arguments, for one thread.
  virtual void launch_alone(KernelHandle kernel) = 0;
  /// Whether atomics on that device's memory are atomic from here too.
  [[nodiscard]] virtual bool has_atomics_on(const DeviceFacts& device) const = 0;

  // For these, no rank's kernel may be waiting.

  /// A copy of its own, which lasts as long as this object. It throws NoTwin if the PTX does not assemble.
  /// `max_registers` bounds the functions that its kernels call.
  virtual ModuleHandle load(const std::string& ptx, std::uint32_t max_registers) = 0;
  /// It may be launched as `original` may, if there is one.
  virtual KernelHandle find_kernel(ModuleHandle module, const std::string& name,
                                   std::optional<KernelHandle> original) = 0;
  /// At any addresses that a kernel can reach. The first returns the 64-bit word at each.
  virtual std::vector<std::uint64_t> read_words(const std::vector<std::uint64_t>& addresses) = 0;
  virtual void write_words(const std::vector<std::uint64_t>& addresses, const std::vector<std::uint64_t>& words) = 0;
};

}  // namespace collrun::runner
