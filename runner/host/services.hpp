// What the plugin host needs of the program around it, for one instance on one rank. The host itself starts no process
// or thread, sets no variable and never exits. Any of these calls may throw a Failure.
#pragma once

#include <collrun/plugin.h>

#include <cstdint>
#include <map>
#include <string>

namespace collrun::runner {

/// Communication among all ranks, outside the plugin's own kernels.
class Bootstrap {
 public:
  virtual ~Bootstrap() = default;
  virtual void barrier() = 0;
  /// `all` gets `bytes` bytes of each rank.
  virtual void all_gather(const void* mine, void* all, std::size_t bytes) = 0;
};

class ScratchAllocator {
 public:
  virtual ~ScratchAllocator() = default;
  /// Collective. Zeroed symmetric memory that outlives the instance. A usage Failure means that there is no room.
  virtual const collrun_allocation& allocate_scratch(std::uint64_t bytes) = 0;
};

/// Any thread may use it. The text is printable.
class Log {
 public:
  virtual ~Log() = default;
  virtual void warn(const std::string& text) = 0;
  virtual void debug(const std::string& text) = 0;
  /// That rank is busy, and no rank is to be taken for hung for so long. It replaces the rank's last such call.
  virtual void heartbeat(int rank, double seconds) = 0;
};

struct Services {
  Bootstrap& bootstrap;
  ScratchAllocator& allocator;
  Log& log;
  std::map<std::string, const void*> extensions;  ///< By id.
};

}  // namespace collrun::runner
