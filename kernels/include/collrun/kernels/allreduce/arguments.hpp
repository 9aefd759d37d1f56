// The arguments of the kernels that reduce.
#pragma once

#include "collrun/kernels/primitives/modifiers.hpp"
#include "collrun/kernels/primitives/peers.hpp"
#include "collrun/kernels/primitives/sentinel.hpp"
#include "collrun/kernels/primitives/spans.hpp"
#include "collrun/kernels/primitives/walk.hpp"

namespace collrun::kernels {

inline constexpr int no_root = -1;

/// For kernels that push their input into peers' scratch. The buffers may be any memory, and may be the same.
struct PushArgs {
  const std::byte* send = nullptr;
  std::byte* receive = nullptr;
  std::uint32_t bytes = 0;
  std::uint32_t slice_bytes = 0;  ///< Two-shot only: what each rank owns; a multiple of 16.
  /// What each block takes of the message, or of each slice; a multiple of 16. The grid just covers them.
  std::uint32_t block_bytes = 0;
  int root = no_root;
  Area area;
  Modifiers modifiers;
  Peers peers;
  SentinelCode code;  ///< For the sentinel wire.
};

/// For kernels that load from every rank's symmetric send buffer, and store to no buffer but their own rank's.
struct PullArgs {
  std::byte* receive = nullptr;
  std::uint64_t bytes = 0;
  /// One-shot only: whether peers read the memory of `receive`, which must then be this rank's whole send buffer.
  bool in_place = false;
  /// Pull then push only: what each rank owns, a multiple of 16; and where scratch has room for ranks * slice_bytes.
  std::uint32_t slice_bytes = 0;
  std::uint32_t area_offset = 0;
  SentinelCode code;
  Modifiers modifiers;
  Peers peers;
  PeerTable send;
};

/// For kernels in which each rank reduces a slice of symmetric buffers, which may be the same.
struct SlicedArgs {
  Span slice;  ///< This rank's, in elements.
  int root = no_root;
  std::byte* send_multicast = nullptr;
  std::byte* receive_multicast = nullptr;
  Modifiers modifiers;
  Peers peers;
  PeerTable send;
  PeerTable receive;
  /// For loops that can schedule dynamically. Ranks that take turns share all `count` elements and ignore `slice`.
  Schedule schedule;
  std::uint64_t count = 0;
};

/// For the exchange of mulsum's scalars.
struct ScalarArgs {
  std::uint64_t bits = 0;              ///< The scalar, unless it has an address.
  const std::byte* address = nullptr;  ///< Read when the kernel runs.
  std::uint32_t bytes = 0;
  std::uint64_t* weights = nullptr;  ///< Receives every rank's scalar.
  Area area;
  Peers peers;
};

}  // namespace collrun::kernels
