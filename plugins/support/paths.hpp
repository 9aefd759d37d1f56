// The paths that a reduction can take. An algorithm is a list of them, and a call takes the first one that holds its
// size, suits its buffers and has a kernel for its type and op.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "support/kernels/lookup.hpp"

namespace collrun::support {

/// How the host must cut the message, and what scratch that needs.
enum class Scheme : std::uint8_t {
  // With a PushKernel.
  flagged_one_shot,
  flagged_two_shot,
  sentinel_one_shot,
  sentinel_two_shot,
  one_shot,
  // With a PullKernel.
  pull_one_shot,
  pull_then_push,
  // With a SlicedKernel.
  sliced_by_element,
  sliced_in_short_batches,
  sliced
};

/// Whether it takes any memory as it is, and must hold the whole message in scratch.
constexpr bool pushes_to_scratch(Scheme scheme) { return scheme <= Scheme::one_shot; }

using AnyKernel = std::variant<PushKernel, PullKernel, SlicedKernel>;

struct Path {
  const char* label = nullptr;
  Scheme scheme = Scheme::sliced;
  Multicast multicast = Multicast::none;
  AnyKernel (*kernel)(Device, const Reduction&) = nullptr;
};

struct SizedPath {
  Path path;
  /// Of a reduce-scatter, one rank's share. It is lowered to what the path's scratch can hold.
  std::uint64_t max_bytes = UINT64_MAX;
  bool needs_aligned_peers = false;     ///< A later path is quicker unless the buffers are symmetric and on 16 bytes.
  bool needs_separate_buffers = false;  ///< A later path is quicker in place.
};

using PathsBySize = std::vector<SizedPath>;

/// `find` takes a device's tag and a reduction.
template <class Find>
constexpr Path path_of(const char* label, Scheme scheme, Find /*find*/, Multicast multicast = Multicast::none) {
  return {label, scheme, multicast, [](Device device, const Reduction& reduction) -> AnyKernel {
            return with_tag(device, [&](auto tag) { return Find{}(tag, reduction); });
          }};
}

// Functions and not constants, so that a plugin links only the kernels that it names.

inline Path flagged_one_shot_path() {
  return path_of("flagged one-shot through peer pointers", Scheme::flagged_one_shot,
                 [](auto tag, const Reduction& reduction) { return flagged_one_shot_kernel(tag, reduction); });
}

inline Path flagged_two_shot_path() {
  return path_of("flagged two-shot through peer pointers", Scheme::flagged_two_shot,
                 [](auto tag, const Reduction& reduction) { return flagged_two_shot_kernel(tag, reduction); });
}

inline Path sentinel_one_shot_path() {
  return path_of("sentinel one-shot through peer pointers", Scheme::sentinel_one_shot,
                 [](auto tag, const Reduction& reduction) { return sentinel_one_shot_kernel(tag, reduction); });
}

inline Path sentinel_two_shot_path() {
  return path_of("sentinel two-shot through peer pointers", Scheme::sentinel_two_shot,
                 [](auto tag, const Reduction& reduction) { return sentinel_two_shot_kernel(tag, reduction); });
}

inline Path one_shot_path() {
  return path_of("one-shot through peer pointers", Scheme::one_shot,
                 [](auto tag, const Reduction& reduction) { return one_shot_kernel(tag, reduction); });
}

inline Path pull_one_shot_path() {
  return path_of("pulled one-shot through peer pointers", Scheme::pull_one_shot,
                 [](auto tag, const Reduction& reduction) { return pull_one_shot_kernel(tag, reduction); });
}

inline Path pull_then_push_path() {
  return path_of("pull then push through peer pointers", Scheme::pull_then_push,
                 [](auto tag, const Reduction& reduction) { return pull_then_push_kernel(tag, reduction); });
}

inline Path two_shot_path(const char* label = "two-shot through peer pointers") {
  return path_of(label, Scheme::sliced,
                 [](auto tag, const Reduction& reduction) { return two_shot_vector_kernel(tag, reduction); });
}

inline Path short_two_shot_path() {
  return path_of("two-shot in short batches through peer pointers", Scheme::sliced_in_short_batches,
                 [](auto tag, const Reduction& reduction) { return two_shot_short_kernel(tag, reduction); });
}

template <Multicast multicast>
Path multimem_reduce_path() {
  const auto find = [](auto tag, const Reduction& reduction) {
    return multimem_reduce_kernel(tag, reduction, multicast);
  };
  return path_of(label_of(multicast), Scheme::sliced, find, multicast);
}

}  // namespace collrun::support
