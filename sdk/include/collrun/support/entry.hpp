// Turns a kernel of kernels/ into something to launch, for the compiler at hand. Only files that
// collrun_kernel_sources compiles twice include this.
#pragma once

#include "collrun/kernels/primitives/peers.hpp"
#include "collrun/support/device.hpp"
#include "collrun/support/kernel_registry.hpp"

#ifndef __CUDACC__
#include "collrun/kernels/primitives/cpu_group.hpp"
#endif

namespace collrun::support {
inline namespace COLLRUN_TARGET {

#ifdef __CUDACC__

using ThisDevice = OnCuda;

/// One word from each 64-byte line of an object's first `bytes`.
template <std::size_t bytes>
COLLRUN_DEVICE std::uint32_t sample_lines(const void* object) {
  const auto* const words = static_cast<const std::uint32_t*>(object);
  std::uint32_t sample = words[bytes / 4 - 1];
  COLLRUN_UNROLL
  for (std::size_t at = 0; at < bytes; at += 64) sample += words[at / 4];
  return sample;
}

/// A kernel's arguments are new to the constant cache, and it would miss on them one line after another. This takes the
/// misses for the first 8 ranks while the previous kernel still runs.
template <class Args>
COLLRUN_DEVICE std::uint32_t sample_arguments(const Args& args) {
  constexpr std::size_t ranks = 8;
  constexpr std::size_t table_bytes = ranks * sizeof(void*);
  if constexpr (requires { args.peers.scratch.of; }) {
    std::uint32_t sample = sample_lines<offsetof(Args, peers) + offsetof(kernels::Peers, scratch) + table_bytes>(&args);
    if constexpr (requires { args.send.of; }) sample += sample_lines<table_bytes>(&args.send);
    if constexpr (requires { args.receive.of; }) sample += sample_lines<table_bytes>(&args.receive);
    if constexpr (requires { args.code; }) sample += args.code.key;
    if constexpr (requires { args.routes; }) sample += sample_lines<ranks * sizeof args.routes[0]>(args.routes);
    if constexpr (requires { args.legs; }) sample += sample_lines<2 * ranks * sizeof args.legs[0]>(args.legs);
    return sample;
  } else if constexpr (requires { args.rows; }) {
    return sample_lines<sizeof args>(&args);
  } else {
    return 1;
  }
}

/// A kernel with a member `registers` keeps to that many, since it is compiled for a block that fills an SM with them.
template <class Body>
inline constexpr int most_threads = wide_threads;

template <class Body>
requires requires { Body::registers; }
inline constexpr int most_threads<Body> = 65536 / Body::registers / 128 * 128;

template <class Body>
__global__ void __launch_bounds__(most_threads<Body>, 1)
    entry(const bool overlaps, const __grid_constant__ typename Body::Args args) {
  static_assert(sizeof args + 8 <= 4096, "drivers before CUDA 12.1 take 4 KiB of kernel arguments");
  const kernels::DependentBlock block{{}, overlaps, sample_arguments(args)};
  if constexpr (!requires { Body::awaits_previous; }) {
    block.await_previous();
    block.admit_next();
  }
  Body::run(block, args);
}

/// Initialised when the plugin's library is loaded, for every kernel that kernel_of can return.
template <class Body>
inline const bool is_registered = register_kernel(reinterpret_cast<const void*>(&entry<Body>));

template <class Body>
Kernel<typename Body::Args> kernel_of() {
  static_cast<void>(&is_registered<Body>);
  return {nullptr, reinterpret_cast<const void*>(&entry<Body>)};
}

#else

using ThisDevice = OnCpu;

template <class Body>
Kernel<typename Body::Args> kernel_of() {
  return {[](const typename Body::Args& args, const kernels::Bypass& bypass) {
    return Body::run(kernels::BypassingLane{{}, {{}, bypass}}, args);
  }};
}

#endif

}  // namespace COLLRUN_TARGET
}  // namespace collrun::support
