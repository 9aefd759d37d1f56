// Atomic access to the words that ranks wait on, always at system scope.
//
// A CPU lane that has spun for long enough marks the word's payload and sleeps on its number with a futex. A sender
// exchanges the word, and wakes the sleepers if it took out the mark. Both steps are atomic on the one word, so no
// wake-up is lost, and the futex is of the shared kind, so it works between processes.
#pragma once

#include "collrun/kernels/primitives/compiler.hpp"
#include "collrun/kernels/primitives/watch.hpp"

#ifndef __CUDACC__
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <climits>
#include <ctime>
#endif

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

COLLRUN_DEVICE Word make_word(std::uint32_t number, std::uint32_t payload = 0) {
  return static_cast<Word>(std::uint64_t{payload} << 32 | number);
}
COLLRUN_DEVICE std::uint32_t number_of(Word word) { return static_cast<std::uint32_t>(word); }
COLLRUN_DEVICE std::uint32_t payload_of(Word word) {
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(word) >> 32);
}

#ifdef __CUDACC__

template <bool acquire>
COLLRUN_DEVICE Word load_word(const Word* address) {
  std::uint64_t bits;
  if constexpr (acquire) {
    asm volatile("ld.acquire.sys.global.b64 %0, [%1];" : "=l"(bits) : "l"(address) : "memory");
  } else {
    asm volatile("ld.relaxed.sys.global.b64 %0, [%1];" : "=l"(bits) : "l"(address) : "memory");
  }
  return static_cast<Word>(bits);
}

template <bool release>
COLLRUN_DEVICE void post_word(Word* address, Word word) {
  const auto bits = static_cast<std::uint64_t>(word);
  if constexpr (release) {
    asm volatile("st.release.sys.global.b64 [%0], %1;" ::"l"(address), "l"(bits) : "memory");
  } else {
    asm volatile("st.relaxed.sys.global.b64 [%0], %1;" ::"l"(address), "l"(bits) : "memory");
  }
}

COLLRUN_DEVICE void store_word(Word* address, Word word) { post_word<false>(address, word); }

COLLRUN_DEVICE std::uint32_t load_flag(const std::uint32_t* address) {
  std::uint32_t value;
  asm volatile("ld.relaxed.sys.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
  return value;
}

template <bool release>
COLLRUN_DEVICE void store_flag(std::uint32_t* address, std::uint32_t value) {
  if constexpr (release) {
    asm volatile("st.release.sys.u32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
  } else {
    asm volatile("st.relaxed.sys.u32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
  }
}

COLLRUN_DEVICE bool is_first_to_set(std::uint32_t* flag) { return atomicExch_system(flag, 1U) == 0; }

#else

static_assert(std::endian::native == std::endian::little, "a futex watches the low half of a word");

/// Data with these bits costs a needless wake-up and nothing else.
inline constexpr std::uint32_t sleeper_mark = 0xffa5e1eb;

template <bool acquire>
inline Word load_word(const Word* address) {
  Word word;
  __atomic_load(address, &word, acquire ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED);
  return word;
}

template <bool release>
inline void post_word(Word* address, Word word) {
  Word replaced;
  __atomic_exchange(address, &word, &replaced, release ? __ATOMIC_RELEASE : __ATOMIC_RELAXED);
  if (payload_of(replaced) == sleeper_mark) syscall(SYS_futex, address, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

/// For a word on which nobody sleeps.
inline void store_word(Word* address, Word word) { __atomic_store(address, &word, __ATOMIC_RELAXED); }

/// Returns when the word no longer holds `seen`, on a signal, or when it is time to look at the abort word.
inline void sleep_on(Word* address, Word seen) {
  Word marked = make_word(number_of(seen), sleeper_mark);
  if (!__atomic_compare_exchange(address, &seen, &marked, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) return;
  const timespec limit{.tv_sec = 0, .tv_nsec = 20'000'000};
  syscall(SYS_futex, address, FUTEX_WAIT, number_of(marked), &limit, nullptr, 0);
}

inline void pause_processor() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

inline std::uint32_t load_flag(const std::uint32_t* address) { return __atomic_load_n(address, __ATOMIC_RELAXED); }

template <bool release>
inline void store_flag(std::uint32_t* address, std::uint32_t value) {
  __atomic_store_n(address, value, release ? __ATOMIC_RELEASE : __ATOMIC_RELAXED);
}

inline bool is_first_to_set(std::uint32_t* flag) { return __atomic_exchange_n(flag, 1U, __ATOMIC_RELAXED) == 0; }

#endif

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
