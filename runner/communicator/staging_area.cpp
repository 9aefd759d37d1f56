#include "communicator/staging_area.hpp"

namespace collrun::runner {

StagingArea::StagingArea(Group& group, std::uint64_t half_bytes, const Algorithm* allocator_of)
    : group_(group), half_bytes_(in_whole_pages(half_bytes)) {
  const std::uint64_t bytes = 2 * half_bytes_;
  if (allocator_of == nullptr) {
    block_ = group.allocate(bytes);
  } else {
    own_.emplace(*allocator_of, group.team(), bytes, Services{group, *this, group});
    MappedBlock mapped{nullptr, own_->peers(), own_->block().multicast};
    const bool has_peers = !mapped.peers.empty();
    mapped.peers.resize(static_cast<std::size_t>(group.team().size));
    block_ = std::make_unique<SymmetricBlock>(std::move(mapped), bytes, group.team().rank);
    block_->shown.local = own_->block().local;
    if (!has_peers) block_->shown.peers = nullptr;
  }
  plain_ = {sizeof plain_, bytes, block_->shown.local, nullptr, nullptr, COLLRUN_MEMORY_PLAIN};
}

void StagingArea::release() {
  if (own_) own_->release();
}

const collrun_allocation& StagingArea::allocate_scratch(std::uint64_t /*bytes*/) {
  fail(Exit::error, "an allocator gets no scratch. Ask for it in create.");
}

std::vector<std::uint64_t> StagingArea::offsets_for(const CallGeometry& geometry, bool in_place) const {
  if (geometry.largest_bytes > half_bytes_) return {};
  if (geometry.spec.collective->declaration == nullptr) {
    return in_place ? std::vector{geometry.buffers[0].shift, geometry.buffers[1].shift}
                    : std::vector<std::uint64_t>{0, half_bytes_};
  }
  CallSpec spec = geometry.spec;
  spec.in_place = in_place;
  const CallOperands operands(spec);
  if (operands.footprint_bytes() > half_bytes_) return {};
  std::vector<std::uint64_t> offsets(operands.size());
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    offsets[operand] = operands.slot(operand).start + (operands.slot(operand).is_in_receive ? half_bytes_ : 0);
  }
  return offsets;
}

void StagingArea::copy(const PlacedRequest& placed, const std::vector<std::uint64_t>& offsets, bool outputs) const {
  const CallGeometry& geometry = placed.geometry;
  const collrun_request& request = placed.request;
  for (std::size_t buffer = 0; buffer < geometry.buffers.size(); ++buffer) {
    if (geometry.buffers[buffer].is_output != outputs) continue;
    const auto move = [&](const Stretch& stretch, std::uint64_t staged_offset) {
      std::byte* const callers = placed.buffers[buffer].start + stretch.offset;
      std::byte* const staged = static_cast<std::byte*>(plain_.local) + offsets[buffer] + staged_offset;
      if (stretch.bytes > 0)
        group_.device().copy(outputs ? callers : staged, outputs ? staged : callers, stretch.bytes, request.stream);
    };
    for (const Stretch& stretch : geometry.buffers[buffer].used) move(stretch, stretch.offset);
    const std::uint64_t size = geometry.spec.element_bytes();
    std::uint64_t packed = 0;
    for (int peer = 0; geometry.has_traffic() && peer < geometry.spec.ranks; ++peer) {
      const Stretch segment{(outputs ? request.receive_displacements : request.send_displacements)[peer] * size,
                            (outputs ? request.receive_counts : request.send_counts)[peer] * size};
      move(segment, packed);
      packed += segment.bytes;
    }
  }
}

}  // namespace collrun::runner
