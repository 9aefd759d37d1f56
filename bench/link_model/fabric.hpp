// The memory of several ranks behind one switch, and the bytes on each rank's link to it.
//
// Each rank has a mapping of its own of all ranks' memory. A guarded fabric opens a peer's page in that mapping only
// when an access to it is reported, so a kernel that reaches a peer without telling its memory policy crashes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "collrun/kernels/primitives/memory_policy.hpp"

namespace collrun::link_model {

struct LinkBytes {
  std::uint64_t out = 0;  ///< From the rank to the switch.
  std::uint64_t in = 0;

  bool operator==(const LinkBytes&) const = default;
};

class Fabric {
 public:
  /// The memory is zeroed. Throws std::system_error.
  Fabric(int ranks, std::uint64_t bytes_per_rank, bool guarded);

  /// Where `owner`'s memory starts, as `viewer` sees it.
  [[nodiscard]] std::byte* memory(int viewer, int owner) const { return views_[viewer].base.get() + owner * stride_; }

  /// On `rank`'s thread, before the access.
  void note(int rank, kernels::Access access, const void* address, std::uint64_t bytes);

  [[nodiscard]] std::vector<LinkBytes> links() const;

 private:
  struct View {
    std::unique_ptr<std::byte, std::function<void(std::byte*)>> base;
    std::vector<int> page_rights;  ///< Empty unless guarded.
  };
  struct Link {
    std::atomic<std::uint64_t> out = 0;
    std::atomic<std::uint64_t> in = 0;
  };

  void allow(View& view, std::uint64_t offset, std::uint64_t bytes, int rights) const;

  std::uint64_t page_bytes_;
  std::uint64_t stride_;
  std::vector<View> views_;
  std::vector<Link> links_;
};

/// The memory policy that counts each link's bytes. It runs the GPU's loops.
struct CountingMemory : kernels::PackedMemory {
  Fabric* fabric = nullptr;
  int rank = 0;

  void note(kernels::Access access, const void* address, std::uint64_t bytes) const {
    fabric->note(rank, access, address, bytes);
  }
};

}  // namespace collrun::link_model
