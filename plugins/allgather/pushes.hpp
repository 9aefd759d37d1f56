// Launches an allgather that pushes, and stages receive buffers that peers cannot address.
#pragma once

#include "allgather/kernels.hpp"
#include "collrun/support/scratch.hpp"
#include "support/bypass.hpp"

namespace collrun::support {

class GatherPushes {
 public:
  GatherPushes(const Setup& setup, const Settings& settings, Multicast multicast, bool stages, ScratchLayout& layout);
  void set_scratch(const collrun_allocation& scratch, const kernels::Peers& peers);

  void launch(const collrun_call& call);

 private:
  /// args_ has the buffers. Each rank's slice starts a `pitch` after the one before.
  void push(const Queue& queue, std::uint64_t bytes, std::uint64_t pitch, const kernels::Bypass& bypass);

  const collrun_team* team_;
  Settings settings_;
  bool is_hardware_;
  Kernel<kernels::GatherArgs> kernel_;
  BypassRule bypass_;
  const collrun_allocation* scratch_ = nullptr;
  std::uint64_t staging_pitch_ = 0;
  std::uint32_t staging_offset_ = 0;
  std::uint32_t tickets_offset_;
  kernels::GatherArgs args_{};  // Kept between calls only so that its constant parts are filled once.
};

}  // namespace collrun::support
