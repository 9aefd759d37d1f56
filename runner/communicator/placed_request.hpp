// Where the buffers of one request lie, and the collrun_call that an algorithm gets for them.
#pragma once

#include "communicator/call_geometry.hpp"
#include "communicator/group.hpp"

namespace collrun::runner {

/// The caller's symmetric memory.
struct CallersBlock {
  std::unique_ptr<SymmetricBlock> block;
  std::uint64_t number = 0;  ///< Equal on all ranks.
};

/// By address.
using CallersBlocks = std::map<const std::byte*, CallersBlock>;

/// It allocates nothing, since every call makes one.
struct PlacedRequest {
  /// Throws a usage Failure for buffers that are missing, misaligned or overlap in a way that the collective has not.
  PlacedRequest(const collrun_request& given, const CallGeometry& sizes, const CallersBlocks& blocks);

  [[nodiscard]] CallOutputs outputs() const;

  struct Buffer {
    std::byte* start;
    std::uint64_t bytes;
    const collrun_allocation* allocation;  ///< Null for ordinary memory.
  };

  const collrun_request& request;
  const CallGeometry& geometry;
  std::array<Buffer, COLLRUN_MAX_OPERANDS> buffers;
  bool is_in_place = false;
  bool is_symmetric = true;
  std::uint64_t digest = geometry.digest;

 private:
  void measure_traffic();
  void find_overlaps();
  void find_blocks(const CallersBlocks& blocks);
};

/// Room for a collrun_call, which is filled anew for each launch.
class CallFrame {
 public:
  explicit CallFrame(int ranks) : ranks_(static_cast<std::size_t>(ranks)), peers_(ranks_ * COLLRUN_MAX_OPERANDS) {}

  void point_into(std::size_t buffer, const collrun_allocation& allocation, std::uint64_t offset);
  void point_at_plain(std::size_t buffer, std::byte* start, std::uint64_t bytes);
  /// After every buffer has been pointed. It has the request's arrays.
  collrun_call& finish(const PlacedRequest& placed, const collrun_shape& shape, void* stream);

 private:
  std::size_t ranks_;
  std::vector<void*> peers_;
  std::array<collrun_allocation, COLLRUN_MAX_OPERANDS> plain_{};
  std::array<collrun_buffer, COLLRUN_MAX_OPERANDS> buffers_{};
  std::array<const collrun_buffer*, COLLRUN_MAX_OPERANDS> operands_{};
  collrun_call call_{};
};

}  // namespace collrun::runner
