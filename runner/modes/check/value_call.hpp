// A call on values from the host, whose results come back to the host to be judged.
#pragma once

#include <span>

#include "modes/check/trial_context.hpp"
#include "verify/values.hpp"

namespace collrun::runner {

/// A copy of one rank's receive buffer.
class Received {
 public:
  /// Collective. Makes the call, with the ranks lined up, except that one may launch late. The trial's next verdict
  /// covers the guards.
  Received(TrialContext& trial, PlannedCall& call, const Values& values, int late = nobody);

  /// Element `at` of the buffer.
  [[nodiscard]] std::uint64_t operator[](std::uint64_t at) const;
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] std::span<const std::byte> bytes(std::uint64_t first, std::uint64_t count) const {
    return std::span(bytes_).subspan(first * element_bytes_, count * element_bytes_);
  }

 private:
  std::uint64_t element_bytes_;
  std::vector<Segment> segments_;
  std::vector<std::byte> bytes_;
};

/// Collective. Holds every element to what the algorithm promises, and fails the trial if one is wrong. Returns the
/// worst error of any rank, as a share of its bound.
double judge(TrialContext& trial, const CallSpec& call, const Values& values, const Received& received);

}  // namespace collrun::runner
