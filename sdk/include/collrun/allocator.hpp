// An allocator for a call's buffers in C++20. collrun_allocator in collrun/plugin.h says what each function must do.
//
//   struct Heap {
//     static void allocate(const collrun::Host&, const collrun_team&, std::uint64_t bytes, collrun_block& block);
//     static void release(const collrun::Host&, const collrun_team&, const collrun_block& block);
//   };
//
//   plugin.add<Ring>({..., .allocator = collrun::allocator_of<Heap>()});
#pragma once

#include <collrun/plugin.h>
#include <collrun/error.hpp>
#include <collrun/host.hpp>

#include <cstdint>

namespace collrun {
namespace detail {

template <class Allocator>
struct AllocatorBridge {
  static collrun_status allocate(const collrun_allocator* /*allocator*/, const collrun_host* host,
                                 const collrun_team* team, std::uint64_t bytes, collrun_block* block,
                                 collrun_message* message) {
    return guarded(message, [&] { Allocator::allocate(Host(*host, *team), *team, bytes, *block); });
  }

  static collrun_status release(const collrun_allocator* /*allocator*/, const collrun_host* host,
                                const collrun_team* team, const collrun_block* block, collrun_message* message) {
    return guarded(message, [&] { Allocator::release(Host(*host, *team), *team, *block); });
  }
};

}  // namespace detail

template <class Allocator>
const collrun_allocator* allocator_of() {
  using Bridge = detail::AllocatorBridge<Allocator>;
  static const collrun_allocator table{sizeof(collrun_allocator), nullptr, Bridge::allocate, Bridge::release};
  return &table;
}

}  // namespace collrun
