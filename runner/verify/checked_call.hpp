// One rank's call, with what its buffers must hold before and after it.
//
// Before: the inputs; the complement of the result where the result goes; noise in every gap and in the guards on
// both sides of both buffers. After: the result, and everything else as it was. For a declared collective, a
// DeclaredCall gives those contents.
#pragma once

#include "verify/declared_call.hpp"

namespace collrun::runner {

struct NamedBuffer {
  std::string name;
  std::span<std::byte> bytes;
};

class CheckedCall {
 public:
  /// The call lies `shift_bytes`, a multiple of `allocation_alignment`, into the buffers.
  CheckedCall(RankBuffers& buffers, const CallSpec& spec, const Algorithm& algorithm, std::uint64_t seed,
              std::uint64_t shift_bytes = 0);

  [[nodiscard]] const collrun_call& call() const { return bound_.call(); }
  [[nodiscard]] const CallSpec& spec() const { return spec_; }
  [[nodiscard]] const std::vector<Span>& before() const { return before_; }
  [[nodiscard]] const std::vector<Span>& after() const { return after_; }

  /// In place they overlap.
  [[nodiscard]] std::span<std::byte> send_buffer() const;
  [[nodiscard]] std::span<std::byte> receive_buffer() const;

  /// Every buffer or operand. Of two that share their memory, it has the larger or the output.
  [[nodiscard]] std::vector<NamedBuffer> named_buffers() const;
  /// Null unless the collective is declared.
  [[nodiscard]] DeclaredCall* declared() const { return declared_.get(); }
  [[nodiscard]] BoundCall& bound() { return bound_; }
  [[nodiscard]] RankBuffers& buffers() const { return buffers_; }

  /// These two are of the latest call that was filled or chosen.
  [[nodiscard]] const Pattern& pattern() const { return pattern_; }
  [[nodiscard]] std::uint64_t call_number() const { return call_number_; }
  /// Takes the data of the call with this number, and leaves the buffers to the caller.
  void choose_pattern(std::uint64_t call_number);
  /// How many calls with consecutive numbers it takes for every rank to matter, judging by the latest one.
  [[nodiscard]] std::uint64_t calls_to_cover() const;
  /// The spans for segments of the send buffer, with Role::send, or of the receive buffer, with any other role.
  [[nodiscard]] std::vector<Span> spans_of(const std::vector<Segment>& segments, Role role) const;

  // These are ordered on the rank's stream. None waits, for the stream or for another rank.

  /// Fills the buffers for the call with this number.
  void fill(std::uint64_t call_number);
  /// Adds to the checker's tally how the buffers differ from what that call must leave.
  void check();
  /// Like `check`, but only the guards and the gaps, for a caller that put in data of its own.
  void check_surroundings();

  /// Like `check`, but without the results.
  void check_all_but_results();
  /// After a `fill`: writes its inputs again, and nothing else.
  void rewrite_inputs();
  /// Like `check`, but reads only the results.
  void check_results();

  /// Like `fill`, but with the complement of each input: the buffers of a rank that has yet to enter the call.
  void withhold(std::uint64_t call_number);
  /// After `withhold`, right before the launch: checks that nothing was written meanwhile, and fills the buffers.
  void supply();

 private:
  /// `length` elements at `data`, and the spans that cover some of them.
  struct Extent {
    std::byte* data;
    std::uint64_t length;
    std::vector<Span> spans;
  };

  /// Brings the spans of a declared call up to date.
  void locate_operands();
  [[nodiscard]] std::vector<Span> withheld() const;
  void add_guards(const Extent& extent, Role before, Role after);
  /// Noise wherever the extent has no span.
  [[nodiscard]] std::vector<Span> gaps_of(Extent extent, Role role) const;
  [[nodiscard]] Span noise(std::byte* data, std::uint64_t bytes, std::uint64_t first, Role role) const;
  void lay_out_apart(const std::vector<Span>& inputs, const std::vector<Span>& results);
  void lay_out_in_place(const std::vector<Span>& inputs, const std::vector<Span>& results);

  RankBuffers& buffers_;
  CallSpec spec_;
  BoundCall bound_;
  std::uint64_t seed_;
  double error_bound_;
  std::uint64_t value_bytes_;
  std::vector<Span> inputs_;
  std::vector<Span> results_;
  std::vector<Span> before_;
  std::vector<Span> after_;
  std::unique_ptr<DeclaredCall> declared_;
  Pattern pattern_;
  std::uint64_t call_number_ = 0;
};

}  // namespace collrun::runner
