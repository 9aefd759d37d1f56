// Fills and checks spans on the device that holds them, in the order of one rank's stream.
#pragma once

#include <span>

#include "verify/span.hpp"

namespace collrun::runner {

class BufferChecker {
 public:
  virtual ~BufferChecker() = default;

  /// The spans must not overlap.
  virtual void fill(const Pattern& pattern, std::span<const Span> spans) = 0;
  /// Like `fill`, but from sm_90 it lets a dependent launch start first, and writes only a while later.
  virtual void fill_behind_next_launch(const Pattern& pattern, std::span<const Span> spans) { fill(pattern, spans); }
  /// Adds to the tally. On a GPU this only queues the work, like `fill`.
  virtual void compare(const Pattern& pattern, std::span<const Span> spans, std::uint64_t call_number) = 0;
  /// Waits for the stream, and starts a new tally.
  virtual Tally take_tally() = 0;
};

}  // namespace collrun::runner
