// From a CallSpec to the ABI: whether an algorithm takes the call, and one rank's collrun_call on that rank's buffers.
#pragma once

#include <deque>

#include "host/algorithm.hpp"
#include "spec/abi_shape.hpp"
#include "spec/operands.hpp"

namespace collrun::runner {

struct Support {
  bool is_supported = false;
  std::string text;  ///< The reason for a no. For a yes, the path that the algorithm will take, if it says.
};

/// Holds the call against the algorithm's promises and limits, then asks its `supports`.
Support ask_support(const CallSpec& call, const Variant& variant, const collrun_team& team);

/// Only the second step, for a shape that is known to be within those.
Support ask_plugin(const collrun_shape& shape, const Variant& variant, const collrun_team& team);

/// Where one rank's operands lie.
struct CallBuffers {
  const collrun_allocation& send;
  const collrun_allocation& receive;  ///< In place, the same.
  std::uint64_t start_bytes = 0;      ///< Where in each allocation the call's offsets count from.
  void* device_scalar = nullptr;      ///< For a mulsum whose scalar is on the device.
};

/// It cannot move, because the call points into it.
class BoundCall {
 public:
  BoundCall(const CallSpec& spec, const Algorithm& algorithm, const collrun_team& team, const CallBuffers& buffers,
            void* stream);
  BoundCall(const BoundCall&) = delete;
  BoundCall& operator=(const BoundCall&) = delete;

  [[nodiscard]] const collrun_call& call() const { return call_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// The bits of the scalar that a mulsum reads from the host.
  void set_host_scalar(std::uint64_t bits) { host_scalar_ = bits; }

 private:
  struct Buffer {
    Buffer(const collrun_allocation& allocation, std::uint64_t offset, int peer_count);
    std::vector<void*> peers;
    collrun_buffer view{};
  };

  struct Arrays {
    Arrays(const std::vector<Segment>& segments, bool needed);
    std::vector<std::uint64_t> counts;
    std::vector<std::uint64_t> displacements;
  };

  void bind_operands(const CallOperands& operands, const collrun_team& team, const CallBuffers& buffers);

  Layout layout_;
  AbiShape shape_;
  Buffer send_;
  Buffer receive_;
  Arrays sent_;
  Arrays received_;
  std::deque<Buffer> operands_;
  std::vector<const collrun_buffer*> operand_views_;
  std::uint64_t host_scalar_ = 0;
  collrun_call call_;
};

}  // namespace collrun::runner
