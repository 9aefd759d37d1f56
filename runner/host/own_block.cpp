#include "host/own_block.hpp"

#include <bit>

#include "base/failure.hpp"

namespace collrun::runner {

OwnBlock::OwnBlock(const Algorithm& algorithm, const collrun_team& team, std::uint64_t bytes, Services services)
    : allocator_(algorithm.table.allocator),
      team_(team),
      link_(algorithm, team.rank, std::move(services)),
      peers_(static_cast<std::size_t>(team.peer_count)),
      block_{.struct_size = sizeof block_, .peers = peers_.data()} {
  collrun_message message{};
  link_.check(allocator_->allocate(allocator_, link_.table(), &team, bytes, &block_, &message), "allocate", message);
  if (block_.local == nullptr || std::bit_cast<std::uintptr_t>(block_.local) % allocation_alignment != 0) {
    fail(Exit::error, "the allocator of {} gave rank {} the address {}. It must give a multiple of {}.",
         algorithm.full_name(), team.rank, block_.local, allocation_alignment);
  }
  const auto missing = std::ranges::count(peers_, nullptr);
  if (missing != 0 && missing != team.peer_count) {
    fail(Exit::error, "the allocator of {} gave rank {} only some of its peers' addresses. It must give all or none.",
         algorithm.full_name(), team.rank);
  }
}

void OwnBlock::release() {
  collrun_message message{};
  link_.check(allocator_->release(allocator_, link_.table(), &team_, &block_, &message), "release", message);
}

}  // namespace collrun::runner
