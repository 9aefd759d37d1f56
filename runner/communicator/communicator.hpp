// What stands behind collrun/communicator.h.
#pragma once

#include <unistd.h>

#include <list>
#include <unordered_map>

#include "communicator/offered_algorithms.hpp"
#include "communicator/served_algorithm.hpp"
#include "communicator/stream_order.hpp"

namespace collrun::runner {

/// Each method throws a Failure. After one with the code `usage`, nothing has happened. Any other ends all ranks' use.
class Communicator {
 public:
  explicit Communicator(const collrun_communicator_settings* settings);
  ~Communicator();

  void launch(const collrun_request& request);
  std::string describe(const collrun_request& request);
  void synchronize();
  void* allocate(std::uint64_t bytes, void* stream);
  void free(void* memory, void* stream);
  void all_gather(const void* mine, void* all, std::uint64_t bytes);
  void close();

  /// A forked child has the memory of its parent's communicator, and neither its thread nor its place among the ranks.
  [[nodiscard]] bool is_in_its_process() const { return getpid() == process_; }

 private:
  struct KnownCall {
    CallGeometry geometry;
    std::array<Route, 8> routes;  // By whether it is in place, symmetric and captured. Each is made when it is needed.
  };

  void start();
  void serve(const Variant& variant);
  void end_algorithms();
  /// Runs the action on the device, and tells the other ranks if it fails.
  void act(const std::function<void()>& action);
  void refuse_capture(void* stream) const;
  KnownCall& known_call(const collrun_request& request);
  const Route& route_of(KnownCall& known, const PlacedRequest& placed, bool is_captured);

  const CommunicatorSettings settings_;
  const pid_t process_ = getpid();
  Group group_;
  std::optional<OfferedAlgorithms> offered_;
  CallersBlocks blocks_;
  std::uint64_t block_count_ = 0;
  std::map<std::string, StagingArea> staging_;  // By the name of the allocator.
  std::list<ServedAlgorithm> served_;
  std::map<const Variant*, ServedAlgorithm*> served_by_variant_;
  std::map<const Variant*, std::string> unserved_;  // With the reason.

  std::unordered_map<std::string, KnownCall> known_calls_;
  std::string key_;
  CallFrame frame_;
  StreamOrder stream_order_;
  bool has_begun_ = false;  // Whether the present action has done something that the other ranks rely on.
  bool is_closed_ = false;
  std::mutex mutex_;
};

}  // namespace collrun::runner
