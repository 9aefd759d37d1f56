// What a worker tells its supervisor.
#pragma once

#include <cstdint>
#include <map>
#include <variant>

#include "base/failure.hpp"
#include "base/fields.hpp"

namespace collrun::runner {

/// No step is excused for longer.
inline constexpr double max_excused_seconds = 3600;

/// Why each cannot be loaded, by path.
using LeftOutPlugins = std::map<std::string, std::string>;

struct StepBegan {
  std::string doing;  ///< It completes "timed out while ...".
  double limit_seconds = 0;
};
COLLRUN_FIELDS(StepBegan, doing, limit_seconds)

struct Heartbeat {};

/// A plugin is busy, as with a compilation. It replaces the last one from that source.
struct Excuse {
  int source = 0;  ///< A rank, or a negative number for a whole process.
  double seconds = 0;
};
COLLRUN_FIELDS(Excuse, source, seconds)

/// A named plugin cannot be loaded, and the others go on.
struct PluginLeftOut {
  std::string path;
  std::string text;
};
COLLRUN_FIELDS(PluginLeftOut, path, text)

struct LogLine {
  std::string text;
  bool is_warning = false;
};
COLLRUN_FIELDS(LogLine, text, is_warning)

/// A serialized record of the mode that is running.
struct ModeRecord {
  std::string text;
};
COLLRUN_FIELDS(ModeRecord, text)

/// Comes with a socket that leads to the supervisor of another process, which `who` names.
struct PeerConnected {
  int index = 0;
  std::string who;
};
COLLRUN_FIELDS(PeerConnected, index, who)

/// MPI has started, and no such sockets will come.
struct PeersUnreachable {};

/// Comes with a descriptor, which the supervisor is to keep open until it exits.
struct KeepOpen {};

/// A worker's last message. Once it is sent, every thread that has more to send blocks until the worker is killed. So
/// nothing is freed that another rank may still read, and what the other ranks make of a failure is never reported.
struct WorkerEnded {
  enum class How : std::uint8_t { finished, failed, called_exit, stopped };

  How how = How::finished;
  std::string text;  ///< The failure, words that complete "the worker ...", or where the stopped ranks were.
  Exit code = Exit::error;
  bool names_step = false;  ///< Whether the report is to add the step in which it failed.
  bool is_common = false;   ///< Whether every process of the launch is bound to have the same failure.
};
COLLRUN_FIELDS(WorkerEnded, how, text, code, names_step, is_common)

using WorkerMessage = std::variant<StepBegan, Heartbeat, LogLine, ModeRecord, PeerConnected, PeersUnreachable, KeepOpen,
                                   WorkerEnded, Excuse, PluginLeftOut>;

}  // namespace collrun::runner
