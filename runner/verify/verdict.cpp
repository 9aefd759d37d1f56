#include "verify/verdict.hpp"

#include "base/text.hpp"
#include "spec/abi_table.hpp"
#include "supervise/contained.hpp"
#include "verify/mismatch_report.hpp"

namespace collrun::runner {
namespace {

std::uint64_t digest_of(const Submission& submission) {
  std::uint64_t digest =
      mix(mix(static_cast<std::uint64_t>(submission.rank), submission.promises), submission.may_truncate ? 1 : 0);
  for (const std::vector<std::byte>& output : submission.outputs) {
    digest = mix(digest, std::hash<std::string_view>()({reinterpret_cast<const char*>(output.data()), output.size()}));
  }
  return digest;
}

Outputs poisoned_outputs(const CallOperands& operands, int rank, std::byte poison = poison_byte) {
  Outputs outputs(operands.size());
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    if (operands[operand].is_output) outputs[operand].assign(bytes_of(operands.extent(rank, operand)), poison);
  }
  return outputs;
}

/// Empty if they are equal but for the sign of zero.
std::string difference_from_reference(const Operand& operand, collrun_type type, std::span<const std::byte> expected,
                                      std::span<const std::byte> actual) {
  if (expected.empty() || std::memcmp(expected.data(), actual.data(), expected.size()) == 0) return {};
  const NumberFormat format = NumberFormat::of(type);
  const std::size_t size = format.bits / 8;
  Differences found;
  for (std::size_t at = 0; at < expected.size() / size; ++at) {
    Difference one{.at = at};
    std::memcpy(&one.expected, &expected[at * size], size);
    std::memcpy(&one.actual, &actual[at * size], size);
    if (!format.equal(one.expected, one.actual)) found.add({1, one, one});
  }
  if (found.count == 0) return {};
  return fmt::format("{} has {}; first at index {}, expected {}, actual {}; last at index {}.", operand.name,
                     counted(found.count, "wrong element"), found.first.at, value_text(format, found.first.expected),
                     value_text(format, found.first.actual), found.last.at);
}

class Judge {
 public:
  /// It makes every input, so that a generator's failure is not taken for the verifier's.
  explicit Judge(Submission submission) : submission_(std::move(submission)) {
    for (int rank = 0; rank < data_.call.ranks; ++rank) {
      for (std::size_t operand = 0; operand < data_.operands.size(); ++operand) {
        inputs_.push_back(data_.input(rank, operand).data());
      }
    }
  }

  [[nodiscard]] const Submission& submission() const { return submission_; }

  Verdict run() {
    Verdict verdict = judge(submission_.rank, submission_.outputs);
    if (verdict.objection.empty() && submission_.tests_verifier) {
      verdict.objection = why_refused();
      verdict.is_unjudged = !verdict.objection.empty();
    }
    return verdict;
  }

 private:
  Verdict judge(int rank, Outputs& outputs, std::byte poison = poison_byte) const {
    const Declaration& declaration = *data_.call.collective->declaration;
    const bool has_reference = declaration.table.reference != nullptr;
    Outputs expected = has_reference ? poisoned_outputs(data_.operands, rank, poison) : Outputs();
    std::vector<void*> pointers;
    for (std::vector<std::byte>& output : has_reference ? expected : outputs) pointers.push_back(output.data());
    Verdict verdict;
    const collrun_evidence evidence{.struct_size = sizeof evidence,
                                    .shape = &data_.shape,
                                    .ranks = data_.call.ranks,
                                    .rank = rank,
                                    .operand_count = data_.operands.size(),
                                    .extents = data_.operands.extents().data(),
                                    .inputs = inputs_.data(),
                                    .outputs = pointers.data(),
                                    .promises = submission_.promises,
                                    .may_truncate = submission_.may_truncate ? 1U : 0U,
                                    .worst_error = &verdict.worst_error};
    collrun_message message{};
    const auto function = has_reference ? declaration.table.reference : declaration.table.verify;
    const collrun_status status = function(declaration.original, &evidence, &message);
    if (!std::isfinite(verdict.worst_error)) verdict.worst_error = 0;
    const std::string text = printable(text_of(message));
    if (status == COLLRUN_WRONG && !has_reference) return {text.empty() ? "the verifier gives no reason." : text};
    if (status != COLLRUN_OK) return {fmt::format("failed with the status {}: {}", status, text), true};
    for (std::size_t operand = 0; has_reference && operand < expected.size() && verdict.objection.empty(); ++operand) {
      verdict.objection = difference_from_reference(data_.operands[operand], data_.operands.extent(rank, operand).type,
                                                    expected[operand], outputs[operand]);
    }
    return verdict;
  }

  /// Empty if it notices each output that goes unwritten. Of room that may stay unused, some rank must use some.
  std::string why_refused() {
    Outputs poisoned = poisoned_outputs(data_.operands, submission_.rank);
    bool has_noticed = false;
    for (std::size_t operand = 0; operand < poisoned.size(); ++operand) {
      const bool may_stay = (data_.operands.extent(0, operand).flags & COLLRUN_EXTENT_PARTLY_USED) != 0;
      if (may_stay || poisoned[operand] == submission_.outputs[operand]) continue;
      std::swap(poisoned[operand], submission_.outputs[operand]);
      has_noticed = !judge(submission_.rank, submission_.outputs).objection.empty();
      std::swap(poisoned[operand], submission_.outputs[operand]);
      if (!has_noticed) return fmt::format("is refused: it accepts a poisoned {}.", data_.operands[operand].name);
    }
    // In an integer the usual poison is -1, which may be the right result.
    has_noticed = has_noticed || notices(poison_byte) || (!has_float_output() && notices(std::byte{0xa5}));
    const bool has_outputs = data_.operands.packed_bytes(true) > 0 && data_.call.count > 0;
    return has_noticed || !has_outputs ? "" : "is refused: it accepts outputs that are all poisoned, on every rank.";
  }

  [[nodiscard]] bool notices(std::byte poison) const {
    for (int rank = 0; rank < data_.call.ranks; ++rank) {
      Outputs poisoned = poisoned_outputs(data_.operands, rank, poison);
      if (!judge(rank, poisoned, poison).objection.empty()) return true;
    }
    return false;
  }

  [[nodiscard]] bool has_float_output() const {
    for (std::size_t operand = 0; operand < data_.operands.size(); ++operand) {
      const bool is_float = find_type(data_.operands.extent(0, operand).type)->is_float();
      if (data_.operands[operand].is_output && is_float) return true;
    }
    return false;
  }

  Submission submission_;
  DataSet& data_ = *submission_.data;
  std::vector<const void*> inputs_;
};

/// What the verifier's thread works on, and may keep for ever.
struct Judging {
  std::deque<Judge> judges;
  std::vector<std::uint64_t> digests;
  std::atomic<std::size_t> current = 0;
  Verdict verdict;

  void run() {
    for (; current < judges.size(); ++current) {
      const double worst_error = verdict.worst_error;
      verdict = judges[current].run();
      verdict.worst_error = std::max(verdict.worst_error, worst_error);
      if (!verdict.objection.empty()) return;
      judges[current].submission().data->note_pass(digests[current]);
    }
  }
};

}  // namespace

Verdict judge_submissions(std::vector<Submission> submissions, Watchdog& watchdog) {
  constexpr double slowest_bytes_per_second = 10e6;
  // Each hang costs its time again, so after the first there is less.
  static std::atomic<bool> has_hung = false;
  double seconds = watchdog.timeout_seconds * (has_hung ? 0.075 : 0.75);
  const auto judging = std::make_shared<Judging>();
  std::set<std::pair<const DataSet*, std::uint64_t>> listed;
  for (Submission& submission : submissions) {
    const std::uint64_t digest = digest_of(submission);
    if (submission.data->has_passed(digest) || !listed.emplace(submission.data.get(), digest).second) continue;
    seconds += static_cast<double>(submission.data->operands.least_traffic_bytes()) / slowest_bytes_per_second;
    judging->digests.push_back(digest);
    judging->judges.emplace_back(std::move(submission));
    watchdog.beat();
  }
  if (judging->judges.empty()) return {};

  const std::optional<LostThread> loss = run_contained([judging] { judging->run(); }, seconds, watchdog);
  if (loss && loss->has_hung) has_hung = true;
  Verdict verdict = loss ? Verdict{loss->text + ".", true} : judging->verdict;
  verdict.call_number =
      judging->judges[std::min(judging->current.load(), judging->judges.size() - 1)].submission().call_number;
  return verdict;
}

}  // namespace collrun::runner
