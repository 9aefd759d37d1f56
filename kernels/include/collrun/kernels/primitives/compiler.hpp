// Every kernel is compiled twice, by nvcc for the GPU and by the host compiler for CPU threads.
//
// Code lives in an inline namespace named for its compiler, so that a library can hold both builds without two bodies
// sharing one name. Plain data that passes from host code to a kernel stays outside it.
#pragma once

#ifdef __CUDACC__
#define COLLRUN_TARGET for_gpu
#define COLLRUN_DEVICE __device__ __forceinline__
#define COLLRUN_OUT_OF_LINE __device__ __noinline__
#define COLLRUN_INLINES_ALL
#define COLLRUN_UNROLL _Pragma("unroll")
#define COLLRUN_NO_UNROLL _Pragma("unroll 1")
#else
#define COLLRUN_TARGET for_cpu
#define COLLRUN_DEVICE inline
#define COLLRUN_OUT_OF_LINE __attribute__((noinline))
#define COLLRUN_INLINES_ALL __attribute__((flatten))
#define COLLRUN_UNROLL
#define COLLRUN_NO_UNROLL
#endif

namespace collrun::kernels {

/// The largest peer group.
inline constexpr int max_ranks = 72;

inline namespace COLLRUN_TARGET {

#ifdef __CUDACC__
inline constexpr bool on_gpu = true;
#else
inline constexpr bool on_gpu = false;
#endif

template <class To, class From>
COLLRUN_DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
#ifdef __CUDACC__
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
#else
  return __builtin_bit_cast(To, from);
#endif
}

/// Returns the value, and makes the compiler compute it here. nvcc would otherwise defer the arithmetic to the first
/// use, which may come after a wait.
template <class T>
COLLRUN_DEVICE T materialised(T value) {
#ifdef __CUDACC__
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
#endif
  return value;
}

// By value, unlike std::min, so that device code can pass it a constexpr variable.
template <class T>
COLLRUN_DEVICE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
COLLRUN_DEVICE T larger(T a, T b) {
  return a < b ? b : a;
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
