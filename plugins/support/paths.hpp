// The paths that an allreduce or a reduce can take. An algorithm is a list of them, and a call takes the first one
// that holds its size and has a kernel for its type and op.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "support/kernels/lookup.hpp"

namespace collrun::support {

/// How the host must cut the message, and what scratch that needs.
enum class Scheme : std::uint8_t { flagged_one_shot, flagged_two_shot, one_shot, sliced_by_element, sliced };

struct Path {
  const char* label = nullptr;
  Scheme scheme = Scheme::sliced;
  Multicast multicast = Multicast::none;
  /// The sliced schemes have a sliced kernel, and the others a push kernel.
  PushKernel (*push_kernel)(Device, const Reduction&) = nullptr;
  SlicedKernel (*sliced_kernel)(Device, const Reduction&) = nullptr;
};

struct SizedPath {
  Path path;
  std::uint64_t max_bytes = UINT64_MAX;  ///< Lowered to what the path's scratch can hold.
};

using PathsBySize = std::vector<SizedPath>;

/// `find` takes a device's tag and a reduction.
template <class Find>
constexpr Path path_of(const char* label, Scheme scheme, Find /*find*/, Multicast multicast = Multicast::none) {
  const auto kernel = [](Device device, const Reduction& reduction) {
    return with_tag(device, [&](auto tag) { return Find{}(tag, reduction); });
  };
  if constexpr (std::is_same_v<decltype(Find{}(OnCpu{}, Reduction{})), PushKernel>) {
    return {label, scheme, multicast, kernel, nullptr};
  } else {
    return {label, scheme, multicast, nullptr, kernel};
  }
}

constexpr const char* label_of(Multicast multicast) {
  return multicast == Multicast::hardware ? "multicast" : "emulated multicast";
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

inline Path one_shot_path() {
  return path_of("one-shot through peer pointers", Scheme::one_shot,
                 [](auto tag, const Reduction& reduction) { return one_shot_kernel(tag, reduction); });
}

inline Path two_shot_path(const char* label = "two-shot through peer pointers") {
  return path_of(label, Scheme::sliced,
                 [](auto tag, const Reduction& reduction) { return two_shot_vector_kernel(tag, reduction); });
}

}  // namespace collrun::support
