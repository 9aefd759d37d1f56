// One measurement of a case: check it, time it, check what the timed calls left, and check it again on new data.
//
// While measurements stay with one call, each of its cases keeps its graphs, and the check that closed its last
// measurement opens the next: the instance has made no call since.
#pragma once

#include <algorithm>

#include "session/case.hpp"
#include "session/pool.hpp"

namespace collrun::runner {

/// The calls of one timed sample. They depend on the call alone, so rivals get the same.
struct Batch {
  std::uint64_t calls = 1;    ///< Back to back on the stream, or in one graph.
  std::uint64_t replays = 1;  ///< Of that graph.

  static Batch of(const CallSpec& call, const Session& session);
  [[nodiscard]] std::uint64_t size() const { return calls * replays; }
};

/// The same in every process.
struct Measurement {
  std::string error;           ///< Empty if every check passed.
  bool is_unjudged = false;    ///< The error is a verifier's, and not the algorithm's.
  double seconds = 0;          ///< The sum, over the samples, of the slowest rank's time.
  double between_seconds = 0;  ///< What of that the kernels between the calls take when they run alone.
  /// Under --percentiles, the seconds of the median single call and of the 99th percentile.
  std::optional<std::pair<double, double>> percentiles;
  /// Whether a sample had more launches than fit behind the gate, so that the GPU may have waited for the host.
  bool overran_gate = false;

  /// Those of the calls. Only time ends Google Benchmark's search for an iteration count, so it is never 0.
  [[nodiscard]] double call_seconds() const { return std::max({seconds - between_seconds, seconds / 100, 1e-9}); }
};

class RankMeasurement;

/// Every process makes the same calls on it.
class Measurer {
 public:
  explicit Measurer(Pool& pool);
  ~Measurer() noexcept(false);

  /// The pool must hold the case's variant, and go on doing so until `drop_graphs`. With no samples, the case is only
  /// checked. `number` counts the case's measurements, each of which gets new data.
  Measurement measure(const Case& one, std::uint64_t samples, std::uint64_t number);
  /// Drops what the cases of the current call have kept.
  void drop_graphs();

 private:
  Pool& pool_;
  CallSpec call_;
  std::string latest_case_;                                                    // The one whose data is in the buffers.
  std::map<std::string, std::vector<std::unique_ptr<RankMeasurement>>> kept_;  // By the case's name, then by rank.
};

}  // namespace collrun::runner
