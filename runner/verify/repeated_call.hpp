// Checking a call that is made many times on the same buffers, as timed calls are.
//
// Nothing can be filled or checked between timed calls, so the buffers hold data on which every repetition gives the
// same result. An in-place reduction feeds its result into the next call, and therefore runs on zeros.
//
// That alone would pass a plugin which skips work that it believes done. So between calls a few elements, the *probes*,
// get another input or a spoiled output. Afterwards their results are checked, and they get their old values back.
// The probes' places follow from a key that all ranks share and the plugin does not know.
#pragma once

#include "verify/declared_repetition.hpp"

namespace collrun::runner {

struct Repetition {
  std::uint64_t key = 0;
  bool rewrites_inputs = false;  ///< The caller does so before each call, so that no result feeds into the next.
  bool has_guards = true;        ///< False where other calls' buffers lie right beside this one's.
};

/// Whose buffers a probe changes. A plugin that skips on some ranks only may hang, so try `all` first.
enum class ProbedRanks : std::uint8_t { all, one };

/// How many rounds of `probe_each_call` go with a measurement. Small calls are cheap, and need more: a plugin that
/// looks at a few elements is more likely to see a probe there.
int probing_rounds(const CallSpec& call);

/// Follows the description of the mismatches that a RepeatedCall found.
inline constexpr const char* repeated_call_remark =
    "\nThis happened when the call was repeated on the same buffers, as timed calls are. Every call must do all its "
    "work.";

/// All ranks make the same calls on it. They are ordered on the rank's stream, and wait for nothing. Differences go to
/// the checker's tally.
class RepeatedCall {
 public:
  RepeatedCall(CheckedCall& call, const Repetition& repetition);
  RepeatedCall(const RepeatedCall&) = delete;
  RepeatedCall& operator=(const RepeatedCall&) = delete;

  [[nodiscard]] bool runs_on_zeros() const { return runs_on_zeros_; }
  /// The next of a sequence that is equal on all ranks, and unknown to the plugin.
  std::uint64_t random() { return mix(key_, draws_++); }

  /// Unless the call runs on zeros, buffers that have just passed `CheckedCall::check` need no filling.
  void fill(std::uint64_t call_number);
  /// Sets probes that stay checkable through that many calls. Some in-place reductions have none beyond one call.
  void set_probes(std::uint64_t calls);
  /// After those calls: checks the probes, and removes them.
  void check_probes();
  /// Checks all that the calls since `fill` have left. No probe may be set.
  void check();

  /// Goes before a `probe_each_call` that is captured. It waits for the stream.
  void prepare_probing();
  /// Makes the call through `launch`, `rounds` times with a single new probe and at times with none.
  void probe_each_call(int rounds, ProbedRanks whose, const std::function<void()>& launch);

 private:
  /// The rank's segments that hold one element of the inputs: one each for a reduction, and up to one for each peer
  /// for a collective that moves data.
  struct Element {
    std::vector<Segment> inputs;
    std::vector<Segment> results;
  };

  /// Takes the element out of the repeated data, until `check_probes`.
  Element claim(std::uint64_t index);
  void change_all_inputs(Element element);
  void change_one_input(const Element& element);
  void spoil_output(const Element& element, ProbedRanks whose);
  void set_lasting_inputs(const Element& element, std::uint64_t calls);
  /// Adds spans that the probe is set with, and those that it must leave.
  void add(const std::vector<Span>& written, const std::vector<Span>& expected);
  void write(const std::vector<Span>& spans) const;
  [[nodiscard]] std::vector<Span> as_repeated(std::vector<Span> spans) const;

  CheckedCall& call_;
  const CallSpec& spec_;
  int rank_;
  bool has_guards_;
  bool runs_on_zeros_;
  std::uint64_t length_;  // Probes' indices are below this.
  std::uint64_t key_;
  std::uint64_t draws_ = 0;
  std::optional<DeclaredRepetition> declared_;

  std::vector<Span> written_;
  std::vector<Span> expected_;
  std::vector<Span> usual_inputs_;
  std::vector<Span> usual_results_;
};

}  // namespace collrun::runner
