// What follows from the part of a request that is equal on all ranks: its buffers' sizes, and how they may overlap.
#pragma once

#include <collrun/communicator.h>

#include <optional>

#include "spec/operands.hpp"

namespace collrun::runner {

/// Empty if an application can make such a call.
std::string why_no_such_arithmetic(const Collective& collective, const TypeInfo& type, const OpInfo& op);

/// In bytes, within a buffer.
struct Stretch {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct BufferGeometry {
  std::string name;
  std::uint64_t bytes = 0;  ///< For alltoallv, the most that a rank uses.
  bool is_output = false;
  bool is_same_input_everywhere = false;
  bool is_empty_on_some_ranks = false;
  std::vector<Stretch> used;  ///< What the call reads or writes. Alltoallv has none here.

  /// In place: the other buffer that this one overlaps, and where this one starts within the two.
  std::optional<std::size_t> partner;
  std::uint64_t shift = 0;
};

struct CallGeometry {
  /// Throws a usage Failure for a request that has no meaning.
  CallGeometry(const collrun_request& request, const Collective& collective, const collrun_team& team);

  /// As "an allreduce of 1024 float".
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool has_traffic() const { return spec.collective->has_traffic; }
  [[nodiscard]] bool moves_nothing() const { return (has_traffic() ? max_pair_count : spec.count) == 0; }
  /// The size by which a tuning file lists the call.
  [[nodiscard]] std::uint64_t swept_bytes() const { return has_traffic() ? largest_bytes : size_of(spec); }

  CallSpec spec;  ///< Out of place, on symmetric memory, and without alltoallv's traffic.
  std::uint64_t max_pair_count = 0;
  std::uint64_t max_total_count = 0;
  std::vector<BufferGeometry> buffers;  ///< Send and receive, or the operands.
  std::uint64_t largest_bytes = 0;      ///< Of any buffer on any rank.
  std::uint64_t digest = 0;             ///< Equal on ranks that make the same call.

 private:
  void describe_plain_buffers(int rank);
  void describe_operands(int rank);
};

}  // namespace collrun::runner
