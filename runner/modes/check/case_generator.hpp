// The calls that a trial may make: within the algorithm's limits and promises, and within the user's selection.
// A trial requests calls. Whatever the user has chosen, such as --sizes or --offset, replaces that part of a request.
#pragma once

#include "modes/check/count_search.hpp"
#include "modes/check/records.hpp"
#include "modes/check/traffic_patterns.hpp"
#include "session/session.hpp"

namespace collrun::runner {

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
  bool ends_at_page = false;                             ///< The offsets are then such that the input does.
  std::optional<int> root;                               ///< Without one, the calls take turns.
  bool scalar_on_device = false;
  bool graph = false;
  TrafficPattern traffic = TrafficPattern::ragged;
  bool scattered = false;
};

/// How much a trial does at one rank count. The work of a call grows with the square of the ranks.
struct Effort {
  bool thorough = false;
  bool is_first_rank_count = true;  ///< Of those at which the trial has had cases. Then `sizes` makes its largest call.
  bool takes_turns = false;         ///< The algorithm shares the time of a check with many of its plugin.
  std::set<std::string> spared_paths;  ///< Those that it then need not seek out again, after a smaller team.
};

/// What the algorithm and the call's rows make every count a multiple of.
std::uint64_t count_multiple_of(const Algorithm& algorithm, const CallSpec& call);

/// Whether they differ only in what a trial requests.
bool are_of_one_kind(const CallSpec& left, const CallSpec& right);

class CaseGenerator {
 public:
  CaseGenerator(const Session& session, const Variant& variant, const CallSelection& selection, Effort effort);

  [[nodiscard]] const World& world() const { return session_.world; }
  [[nodiscard]] const DeviceKind& device() const { return world().device(); }
  [[nodiscard]] const Variant& variant() const { return variant_; }
  [[nodiscard]] const Algorithm& algorithm() const { return variant_.algorithm(); }
  [[nodiscard]] const Effort& effort() const { return effort_; }
  [[nodiscard]] bool thorough() const { return effort_.thorough; }
  [[nodiscard]] bool is_first_rank_count() const { return effort_.is_first_rank_count; }
  /// Whether there is time for many calls of megabytes.
  [[nodiscard]] bool affords_large_calls() const { return ranks() <= (device().uses_host_cores ? 2 : 3) || thorough(); }
  /// Larger teams get fewer and smaller calls.
  [[nodiscard]] bool is_brief() const { return ranks() > 3 && !thorough(); }
  [[nodiscard]] int ranks() const { return world().size(); }
  [[nodiscard]] std::uint64_t seed() const { return selection_.seed; }
  [[nodiscard]] bool has_chosen_sizes() const { return selection_.has_sizes(); }
  [[nodiscard]] bool has_chosen(std::string_view axis) const { return !selection_.chosen(axis).empty(); }

  /// One call for each type and op that the algorithm takes at some size, with such a count. Float sum comes first.
  /// Each hidden size and each choice of a collective's parameters makes further kinds.
  [[nodiscard]] const Calls& kinds() const { return kinds_; }
  /// The first of those for each element width, and for each choice of parameters.
  [[nodiscard]] Calls kinds_by_width() const;
  /// The first for each choice of parameters but the first kind's.
  [[nodiscard]] Calls kinds_with_other_parameters() const;

  /// Every count is a multiple of this.
  [[nodiscard]] std::uint64_t count_multiple(const CallSpec& kind) const;
  /// An odd multiple of that, whose buffers take about that many bytes.
  [[nodiscard]] std::uint64_t count_for(const CallSpec& kind, std::uint64_t bytes) const;
  /// Likewise, but whole 16-byte packs: a power of two, that times 3 or the ranks, or a multiple of a hidden size.
  [[nodiscard]] std::uint64_t round_count_for(const CallSpec& kind, std::uint64_t bytes) const;
  /// One of those two, and the other at the next rank count. It is smaller where a large team on the CPU would be slow.
  [[nodiscard]] std::uint64_t modest_count_for(const CallSpec& kind, std::uint64_t bytes) const;
  /// The requested counts, or those of the user's sizes.
  [[nodiscard]] Counts counts(const CallSpec& kind, Counts requested) const;
  /// Likewise, with a modest count for each of these sizes in bytes. The first kind gets both forms of a small one.
  [[nodiscard]] Counts counts_for(const CallSpec& kind, const std::vector<std::uint64_t>& bytes) const;
  /// The counts on both sides of each change of the path that `supports` names, up to that size. A sample, if many.
  [[nodiscard]] Counts path_edges(const CallSpec& kind, std::uint64_t largest_bytes) const;

  /// As `supports` names it.
  [[nodiscard]] std::string path_at(const CallSpec& kind, std::uint64_t count) const {
    return support_for(compose(kind, {.count = count})).text;
  }

  /// Adds the call to the plan, unless it is there or the user has ruled it out. Where the algorithm declines the
  /// count, the call gets a near one that it takes.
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

  /// The call with aligned buffers and its kind's placement and memory, if the algorithm takes that.
  [[nodiscard]] std::optional<CallSpec> plain_form(CallSpec call) const;
  [[nodiscard]] Coverage coverage_of(const Calls& calls) const;

  void explain_empty_plan(std::string reason) { why_empty = std::move(reason); }
  [[nodiscard]] const Calls& plan() const { return plan_; }

  std::string why_empty;     ///< For the report, if the plan stays empty.
  std::string last_refusal;  ///< Why the latest call that was not added was refused.
  std::string remark;        ///< Something that the report should say beside a pass.

 private:
  /// For a count that the algorithm takes. A scan is slow, so it tries only one placement and kind of memory.
  enum class Search : std::uint8_t { likely_counts, scan };

  void add_kinds_of(collrun_type type, collrun_op op, Search how);
  /// Whether it is among the kinds afterwards.
  bool add_kind(CallSpec kind, Search how);
  [[nodiscard]] Counts likely_multiples() const;
  [[nodiscard]] CountSearch search(const CallSpec& kind, CaseRequest request) const;
  [[nodiscard]] CallSpec compose(CallSpec call, const CaseRequest& request) const;
  [[nodiscard]] bool is_selected(const CallSpec& call) const;
  [[nodiscard]] Support support_for(const CallSpec& call) const;
  void note_refusal(const std::string& reason);
  std::optional<CallSpec> call_for(const CallSpec& kind, CaseRequest request);

  const Session& session_;
  const Variant& variant_;
  const CallSelection& selection_;
  Effort effort_;
  Calls kinds_;
  Calls plan_;
  std::uint64_t used_bytes_ = 0;
  std::uint64_t declined_ = 0;
};

}  // namespace collrun::runner
