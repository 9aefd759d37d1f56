// An instance's calls share its scratch, so no two may overlap. A call on another stream than the last is put after it.
#pragma once

#include <optional>

#include "communicator/rank_device.hpp"

namespace collrun::runner {

class StreamOrder {
 public:
  /// Throws a usage Failure if it cannot be done. `capture` is the stream's, or 0.
  void put_next_call_on(RankDevice& device, void* stream, std::uint64_t capture) {
    if (capture != 0) {
      // What came before this capture is for the caller to order before the graph's replay.
      if (capture == capture_ && stream != captured_stream_) device.order(captured_stream_, stream);
      capture_ = capture;
      captured_stream_ = stream;
      return;
    }
    if (stream_ && *stream_ != stream) {
      if (device.capture_of(*stream_) != 0) {
        fail(Exit::usage,
             "the stream of the last call is being captured, so a call on another stream cannot be put after it.");
      }
      device.order(*stream_, stream);
    }
    stream_ = stream;
  }

 private:
  std::optional<void*> stream_;  // Of the last call outside a capture.
  void* captured_stream_ = nullptr;
  std::uint64_t capture_ = 0;
};

}  // namespace collrun::runner
