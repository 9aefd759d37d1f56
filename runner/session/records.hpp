// A mode's records on their way from the worker to the supervisor. Both ends are given the same variant, and the
// receiver must handle each of its kinds.
#pragma once

#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/serialize.hpp"
#include "peer_group/processes.hpp"
#include "session/mode.hpp"
#include "supervise/worker.hpp"

namespace collrun::runner {

template <class Record>
Send<Record> sender_of(Worker& worker) {
  return [&worker](const Record& record) { worker.socket.send(ModeRecord{serialize(record)}); };
}

template <class Record>
std::optional<Record> unpack(const ModeRecord& record) {
  std::optional<Record> unpacked = deserialize<Record>(record.text);
  if (!unpacked) print_error("warning: a record of the worker's cannot be read: " + record.text.substr(0, 200));
  return unpacked;
}

/// Collective. On process 0, every process's values in turn. Elsewhere, none.
template <class Value>
std::vector<Value> gather_values(Processes& processes, const std::vector<Value>& mine) {
  std::vector<Value> all;
  for (const std::string& text : processes.gather(serialize(mine)))
    append(all, deserialize<std::vector<Value>>(text).value());
  return all;
}

}  // namespace collrun::runner
