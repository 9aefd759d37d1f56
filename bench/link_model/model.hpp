// A prediction: time = the base latency of a kernel's waits + the bytes on its busiest link / the link's rate.
#pragma once

#include <cstdint>

#include "link_model/protocols.hpp"

namespace collrun::link_model {

/// The most in either direction of any link.
std::uint64_t busiest(const std::vector<LinkBytes>& links);

/// One kernel at one rank count. Its traffic is linear in the message and in the blocks, so two short runs give it.
class Curve {
 public:
  Curve(const Protocol& protocol, int ranks);

  [[nodiscard]] double bytes_per_message_byte() const { return slope_; }
  /// Signals and tokens.
  [[nodiscard]] double bytes_per_block() const { return per_block_; }
  /// For alltoallv, `bytes` is all that a rank sends.
  [[nodiscard]] double microseconds(std::uint64_t bytes) const;

 private:
  const Protocol* protocol_;
  int ranks_;
  double slope_;
  double per_block_;
};

/// The largest size up to which `small` is no slower than `large`. 0 if there is none, and at most 1 TiB.
std::uint64_t crossover(const Curve& small, const Curve& large);

}  // namespace collrun::link_model
