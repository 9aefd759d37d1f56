#include "communicator/placed_request.hpp"

#include <bit>

#include "base/mix.hpp"

namespace collrun::runner {
namespace {

std::uintptr_t number_of_address(const void* address) { return std::bit_cast<std::uintptr_t>(address); }

void* moved_by(void* pointer, std::uint64_t offset) {
  return pointer != nullptr ? static_cast<std::byte*>(pointer) + offset : nullptr;
}

}  // namespace

PlacedRequest::PlacedRequest(const collrun_request& given, const CallGeometry& sizes, const CallersBlocks& blocks)
    : request(given), geometry(sizes) {
  const bool has_operands = geometry.spec.collective->declaration != nullptr;
  if (has_operands && request.operands == nullptr) fail(Exit::usage, "{} needs its operands.", geometry.text());
  for (std::size_t buffer = 0; buffer < geometry.buffers.size(); ++buffer) {
    void* const start = has_operands  ? request.operands[buffer]
                        : buffer == 0 ? const_cast<void*>(request.send)
                                      : request.receive;
    buffers[buffer] = {static_cast<std::byte*>(start), geometry.buffers[buffer].bytes, nullptr};
  }
  if (geometry.has_traffic()) measure_traffic();
  find_overlaps();
  for (std::size_t buffer = 0; buffer < geometry.buffers.size(); ++buffer) {
    const BufferGeometry& sized = geometry.buffers[buffer];
    const std::uintptr_t start = number_of_address(buffers[buffer].start);
    if (buffers[buffer].bytes == 0 || (start != 0 && (start - (is_in_place ? sized.shift : 0)) % 16 == 0)) continue;
    fail(Exit::usage, "in {}, the buffer {} is at {:#x}. It must be on a multiple of 16 bytes, and not null.",
         geometry.text(), sized.name, start);
  }
  find_blocks(blocks);
}

void PlacedRequest::measure_traffic() {
  const std::array<const std::uint64_t*, 2> counts{request.send_counts, request.receive_counts};
  const std::array<const std::uint64_t*, 2> displacements{request.send_displacements, request.receive_displacements};
  for (std::size_t side = 0; side < 2; ++side) {
    if (counts[side] == nullptr || displacements[side] == nullptr)
      fail(Exit::usage, "alltoallv needs its counts and displacements.");
    std::uint64_t total = 0;
    std::uint64_t end = 0;
    for (int peer = 0; peer < geometry.spec.ranks; ++peer) {
      const std::uint64_t count = counts[side][peer];
      if (count > geometry.max_pair_count || (total += count) > geometry.max_total_count ||
          displacements[side][peer] >> 44U != 0) {
        fail(Exit::usage,
             "alltoallv's {} counts or displacements go beyond max_pair_count, max_total_count or any memory, at rank "
             "{}.",
             geometry.buffers[side].name, peer);
      }
      if (count > 0) end = std::max(end, displacements[side][peer] + count);
    }
    buffers[side].bytes = end * geometry.spec.element_bytes();
  }
}

void PlacedRequest::find_overlaps() {
  bool has_pair_apart = false;
  for (std::size_t one = 0; one < geometry.buffers.size(); ++one) {
    for (std::size_t other = 0; other < one; ++other) {
      const BufferGeometry& first = geometry.buffers[other];
      const BufferGeometry& second = geometry.buffers[one];
      if (buffers[one].bytes == 0 || buffers[other].bytes == 0 || (!first.is_output && !second.is_output)) continue;
      const std::uintptr_t first_start = number_of_address(buffers[other].start);
      const std::uintptr_t second_start = number_of_address(buffers[one].start);
      const bool are_partners = first.partner == one;
      if (are_partners && first_start - first.shift == second_start - second.shift) {
        is_in_place = true;
      } else if (first_start < second_start + buffers[one].bytes && second_start < first_start + buffers[other].bytes) {
        fail(Exit::usage, "in {}, {} and {} overlap, and not as in place.", geometry.text(), first.name, second.name);
      } else {
        has_pair_apart = has_pair_apart || are_partners;
      }
    }
  }
  if (is_in_place && has_pair_apart)
    fail(Exit::usage, "in {}, only some outputs are in place. Make it all or none.", geometry.text());
  digest = mix(digest, is_in_place ? 1 : 0);
}

void PlacedRequest::find_blocks(const CallersBlocks& blocks) {
  std::uint64_t places = digest;
  for (std::size_t buffer = 0; buffer < geometry.buffers.size(); ++buffer) {
    const BufferGeometry& sized = geometry.buffers[buffer];
    Buffer& placed = buffers[buffer];
    if (sized.is_empty_on_some_ranks) is_symmetric = false;
    if (sized.bytes == 0 || sized.is_same_input_everywhere) continue;
    const auto next = blocks.upper_bound(placed.start);
    const CallersBlock* const found = next != blocks.begin() ? &std::prev(next)->second : nullptr;
    const std::uint64_t offset =
        found != nullptr ? number_of_address(placed.start) - number_of_address(found->block->shown.local) : 0;
    if (found == nullptr || offset + placed.bytes > found->block->shown.bytes) {
      is_symmetric = false;
      continue;
    }
    placed.allocation = &found->block->shown;
    places = mix(places, mix(found->number, offset - (is_in_place ? sized.shift : 0)));
  }
  if (is_symmetric) digest = places;
}

CallOutputs PlacedRequest::outputs() const {
  CallOutputs outputs;
  for (std::size_t buffer = 0; buffer < geometry.buffers.size(); ++buffer) {
    const BufferGeometry& sized = geometry.buffers[buffer];
    if (!sized.is_output || buffers[buffer].bytes == 0 || (sized.used.empty() && !geometry.has_traffic())) continue;
    outputs.starts[outputs.count] = buffers[buffer].start;
    outputs.bytes[outputs.count++] = buffers[buffer].bytes;
  }
  return outputs;
}

void CallFrame::point_into(std::size_t buffer, const collrun_allocation& allocation, std::uint64_t offset) {
  void** const peers = allocation.peers != nullptr ? &peers_[buffer * ranks_] : nullptr;
  for (std::size_t peer = 0; peers != nullptr && peer < ranks_; ++peer)
    peers[peer] = moved_by(allocation.peers[peer], offset);
  buffers_[buffer] = {sizeof(collrun_buffer),
                      &allocation,
                      offset,
                      moved_by(allocation.local, offset),
                      peers,
                      moved_by(allocation.multicast, offset)};
}

void CallFrame::point_at_plain(std::size_t buffer, std::byte* start, std::uint64_t bytes) {
  const std::uint64_t offset = number_of_address(start) % allocation_alignment;
  plain_[buffer] = {sizeof(collrun_allocation), in_whole_pages(offset + bytes), start - offset, nullptr, nullptr,
                    COLLRUN_MEMORY_PLAIN};
  point_into(buffer, plain_[buffer], offset);
}

collrun_call& CallFrame::finish(const PlacedRequest& placed, const collrun_shape& shape, void* stream) {
  const std::vector<BufferGeometry>& sizes = placed.geometry.buffers;
  const auto first_output = std::ranges::find(sizes, true, &BufferGeometry::is_output) - sizes.begin();
  call_ = {.struct_size = sizeof call_,
           .shape = &shape,
           .send = buffers_.data(),
           .receive = buffers_.data() + first_output,
           .stream = stream};
  if (placed.geometry.has_traffic()) {
    call_.send_counts = placed.request.send_counts;
    call_.send_displacements = placed.request.send_displacements;
    call_.receive_counts = placed.request.receive_counts;
    call_.receive_displacements = placed.request.receive_displacements;
  }
  if (placed.geometry.spec.collective->declaration != nullptr) {
    for (std::size_t buffer = 0; buffer < sizes.size(); ++buffer) operands_[buffer] = &buffers_[buffer];
    call_.operand_count = sizes.size();
    call_.operands = operands_.data();
  }
  return call_;
}

}  // namespace collrun::runner
