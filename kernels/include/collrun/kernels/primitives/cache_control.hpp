// What a CPU lane can do about cache lines that another core holds. On a GPU none of it is used.
//
// An ordinary store must first fetch its line from the peer that read it last, and the peer then fetches it back. A
// store that bypasses the cache does neither, and a line that was prefetched for writing saves the first fetch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "collrun/kernels/primitives/compiler.hpp"

namespace collrun::kernels {

/// Which of a fold's or a copy's stores bypass the cache. By default, none.
struct Bypass {
  std::uint64_t from_bytes = UINT64_MAX;  ///< For shorter spans the fence costs more than is saved.
  const void* own = nullptr;              ///< The memory that this rank will read itself, which stays cached.
  std::uint64_t own_bytes = 0;

  bool applies_to(const void* destination, std::uint64_t bytes) const {
    return bytes >= from_bytes &&
           reinterpret_cast<std::uintptr_t>(destination) - reinterpret_cast<std::uintptr_t>(own) >= own_bytes;
  }
};

#ifdef __x86_64__
inline constexpr bool can_bypass = true;
#else
inline constexpr bool can_bypass = false;
#endif

#ifndef __CUDACC__
inline namespace COLLRUN_TARGET {

inline constexpr std::size_t cpu_line_bytes = 64;

inline std::size_t bytes_before_next_line(const void* address) {
  return (0 - reinterpret_cast<std::uintptr_t>(address)) % cpu_line_bytes;
}

/// Fetches lines for stores that are likely to come. It changes no byte, and does not wait.
inline void claim_lines(const void* address, std::uint64_t bytes) {
  const auto* const first = static_cast<const std::byte*>(address);
  constexpr std::uint64_t most_bytes = 64 * cpu_line_bytes;
  for (std::uint64_t at = 0; at < smaller(bytes, most_bytes); at += cpu_line_bytes) {
#ifdef __x86_64__
    // Without -mprfchw the builtin would fetch for reading.
    asm volatile("prefetchw %0" : : "m"(first[at]));
#else
    __builtin_prefetch(first + at, 1);
#endif
  }
}

#ifdef __x86_64__

[[gnu::target("avx")]] inline void bypass_lines_avx(std::byte* to, const std::byte* from, std::size_t bytes) {
  using Vector [[gnu::vector_size(32)]] = float;
  for (std::size_t at = 0; at < bytes; at += cpu_line_bytes) {
    Vector low;
    Vector high;
    std::memcpy(&low, from + at, sizeof low);
    std::memcpy(&high, from + at + sizeof low, sizeof high);
    asm volatile("vmovntps %1, (%0)\n\tvmovntps %2, 32(%0)" : : "r"(to + at), "x"(low), "x"(high) : "memory");
  }
}

/// A memcpy that bypasses the cache for whole lines. Call end_bypass() before any signal.
inline void bypassing_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  const std::size_t head = __builtin_cpu_supports("avx") ? smaller(bytes_before_next_line(to), bytes) : bytes;
  const std::size_t end = bytes - (bytes - head) % cpu_line_bytes;
  if (head != 0) std::memcpy(to, from, head);
  if (head != end) bypass_lines_avx(to + head, from + head, end - head);
  if (end != bytes) std::memcpy(to + end, from + end, bytes - end);
}

/// A release does not order the stores that bypass the cache. This does.
inline void end_bypass() { asm volatile("sfence" : : : "memory"); }

#else

inline void bypassing_copy(std::byte* to, const std::byte* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
inline void end_bypass() {}

#endif

}  // namespace COLLRUN_TARGET
#endif

}  // namespace collrun::kernels
