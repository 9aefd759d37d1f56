// The calls that a trial may make: within the algorithm's limits and promises, and within the user's selection.
// A trial requests calls. Whatever the user has chosen, such as --sizes or --offset, replaces that part of a request.
#pragma once

#include "session/session.hpp"

namespace collrun::runner {

/// Only the first two leave no pair empty.
enum class TrafficPattern : std::uint8_t {
  ragged,
  even,
  sparse,
  one_sender,
  one_receiver,
  one_pair,
  own_only,
  silent_rank,
  none
};

/// No pair has more than the call's `count` elements, and each has a multiple of `multiple`. A matrix or a spread in
/// the selection takes the place of `pattern`.
std::shared_ptr<const Traffic> make_traffic(const CallSpec& call, TrafficPattern pattern, std::uint64_t multiple,
                                            const CallSelection& selection);

using Calls = std::vector<CallSpec>;

inline constexpr std::uint64_t kibibyte = 1024;
inline constexpr std::uint64_t mebibyte = kibibyte * kibibyte;

/// A launch queue that fills while its kernels wait for a peer could keep that peer's thread from launching.
inline constexpr std::size_t max_calls_in_flight = 32;

/// What a trial asks of one call. The rest is as in the generator's kinds.
struct CaseRequest {
  std::uint64_t count = 1;
  std::optional<bool> in_place;
  std::optional<collrun_memory> memory;
  std::pair<std::uint64_t, std::uint64_t> offset_bytes;  ///< Of the send and the receive buffer.
  std::optional<int> root;                               ///< Without one, the calls take turns.
  bool scalar_on_device = false;
  bool graph = false;
  TrafficPattern traffic = TrafficPattern::ragged;
  bool scattered = false;
};

class CaseGenerator {
 public:
  CaseGenerator(const Session& session, const Variant& variant, const CallSelection& selection, bool thorough);

  [[nodiscard]] const World& world() const { return session_.world; }
  [[nodiscard]] const DeviceKind& device() const { return world().device(); }
  [[nodiscard]] const Algorithm& algorithm() const { return variant_.algorithm(); }
  [[nodiscard]] bool thorough() const { return thorough_; }
  [[nodiscard]] int ranks() const { return world().size(); }
  [[nodiscard]] bool has_chosen_sizes() const { return !selection_.sizes.empty(); }
  [[nodiscard]] bool has_chosen_offsets() const { return !selection_.chosen("offset").empty(); }

  /// One call for each type and op that the algorithm takes at some size. Float sum comes first.
  [[nodiscard]] const Calls& kinds() const { return kinds_; }
  /// The first of those for each element width.
  [[nodiscard]] Calls kinds_by_width() const;

  /// Every count is a multiple of this.
  [[nodiscard]] std::uint64_t count_multiple() const;
  /// A count whose buffers take about that many bytes. It is an odd multiple if the algorithm takes that, and never 0.
  [[nodiscard]] std::uint64_t count_for(const CallSpec& kind, std::uint64_t bytes) const;
  /// Likewise, but smaller where a large team on the CPU would take too long: its work grows with the ranks squared.
  [[nodiscard]] std::uint64_t modest_count_for(const CallSpec& kind, std::uint64_t bytes) const;
  /// The requested counts, or those of the user's sizes.
  [[nodiscard]] std::vector<std::uint64_t> counts(const CallSpec& kind, std::vector<std::uint64_t> requested) const;
  /// Likewise, with a modest count for each of these sizes in bytes.
  [[nodiscard]] std::vector<std::uint64_t> counts_for(const CallSpec& kind, std::vector<std::uint64_t> bytes) const;

  /// Adds the call to the plan, if the algorithm takes it and the user has not ruled it out.
  void add(const CallSpec& kind, const CaseRequest& request);
  /// Likewise, once for each of `counts_for(kind, bytes)`.
  void add_sizes(const CallSpec& kind, const std::vector<std::uint64_t>& bytes, CaseRequest request = {}) {
    for (const std::uint64_t count : counts_for(kind, bytes)) {
      request.count = count;
      add(kind, request);
    }
  }
  /// Like `add`, on a stretch of the buffers that no other call added this way uses.
  void add_apart(const CallSpec& kind, const CaseRequest& request);

  void explain_empty_plan(std::string reason) { why_empty = std::move(reason); }
  [[nodiscard]] const Calls& plan() const { return plan_; }

  std::string why_empty;     ///< For the report, if the plan stays empty.
  std::string last_refusal;  ///< Why the latest call that was not added was refused.
  std::string remark;        ///< Something that the report should say beside a pass.

 private:
  void add_kind(collrun_type type, collrun_op op);
  [[nodiscard]] CallSpec compose(CallSpec call, const CaseRequest& request) const;
  bool supports(const CallSpec& call);

  const Session& session_;
  const Variant& variant_;
  const CallSelection& selection_;
  bool thorough_;
  Calls kinds_;
  Calls plan_;
  std::uint64_t used_bytes_ = 0;
};

}  // namespace collrun::runner
