// Checks of a call's arguments, and the way from a local pointer to the same place on the other members.
#pragma once

#include "collrun/kernels/team/places.hpp"
#include "collrun/kernels/team/scopes.hpp"
#include "collrun/kernels/team/status.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {
namespace detail {

/// More than any region holds, and few enough that no size overflows.
inline constexpr std::uint64_t too_many_bytes = (std::uint64_t{1} << 56) + 1;

COLLRUN_DEVICE std::uint64_t bytes_of(std::uint64_t count, std::uint32_t element_bytes) {
  return smaller(count, too_many_bytes) * element_bytes;
}

/// A place in a region.
struct Symmetric {
  const Region* region = nullptr;
  std::uint64_t offset = 0;
  int region_index = 0;

  COLLRUN_DEVICE Places on_members(const Team& team) const { return {region->peers, team.layout->members, offset}; }

  /// Null unless the hardware is to be used.
  COLLRUN_DEVICE std::byte* multicast(const Team& team) const {
    const bool wanted = on_gpu && team.layout->settings.multicast == Multicast::where_present;
    return wanted && region->multicast != nullptr ? region->multicast + offset : nullptr;
  }
};

/// Without a region if none holds all the bytes.
COLLRUN_DEVICE Symmetric locate(const Team& team, const void* address, std::uint64_t bytes) {
  Symmetric found;
  for (int i = 0; i < team.region_count; ++i) {
    const Region& region = team.regions[i];
    const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(address) -
                                 reinterpret_cast<std::uintptr_t>(region.peers.of[team.layout->world_rank]);
    if (found.region == nullptr && offset < region.bytes && bytes <= region.bytes - offset)
      found = {&region, offset, i};
  }
  return found;
}

COLLRUN_DEVICE Status check_caller(const Group auto& group, const Team& team) {
  if (!team.valid()) return Status::bad_team;
  return is_whole(group) ? Status::ok : Status::bad_scope;
}

COLLRUN_DEVICE Status check_pointers(const void* destination, const void* source, std::uint32_t alignment) {
  if (destination == nullptr || source == nullptr) return Status::null_pointer;
  return ((low_bits(destination) | low_bits(source)) & (alignment - 1)) == 0 ? Status::ok : Status::misaligned;
}

COLLRUN_DEVICE bool overlap_in_part(const void* destination, const void* source, std::uint64_t bytes) {
  const std::uint64_t distance =
      reinterpret_cast<std::uintptr_t>(destination) - reinterpret_cast<std::uintptr_t>(source);
  return distance != 0 && smaller(distance, 0 - distance) < bytes;
}

/// For buffers that only their own rank touches.
COLLRUN_DEVICE Status check_local(const void* destination, const void* source, std::uint64_t bytes,
                                  std::uint32_t alignment) {
  const Status status = check_pointers(destination, source, alignment);
  return status == Status::ok && overlap_in_part(destination, source, bytes) ? Status::overlap : status;
}

/// The two buffers of a call that has passed its checks.
struct Buffers {
  std::byte* destination = nullptr;
  const std::byte* source = nullptr;
  std::uint64_t count = 0;
  ElementFacts element;
  Symmetric symmetric_destination{};
  Symmetric symmetric_source{};

  COLLRUN_DEVICE std::uint64_t bytes() const { return count * element.bytes; }
};

/// Fills in the buffers' regions.
COLLRUN_DEVICE Status check_symmetric(const Team& team, Buffers& buffers, std::uint32_t alignment) {
  const Status status = check_pointers(buffers.destination, buffers.source, alignment);
  if (status != Status::ok) return status;
  const std::uint64_t bytes = bytes_of(buffers.count, buffers.element.bytes);
  buffers.symmetric_destination = locate(team, buffers.destination, bytes);
  buffers.symmetric_source = locate(team, buffers.source, bytes);
  if (buffers.symmetric_destination.region == nullptr || buffers.symmetric_source.region == nullptr) {
    return Status::not_symmetric;
  }
  return overlap_in_part(buffers.destination, buffers.source, bytes) ? Status::overlap : Status::ok;
}

}  // namespace detail
}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team
