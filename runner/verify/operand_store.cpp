#include "verify/operand_store.hpp"

#include <bit>

namespace collrun::runner {
namespace {

constexpr std::uint64_t usual_input_bytes = std::uint64_t{128} << 20U;
constexpr std::uint64_t least_log_bytes = std::uint64_t{16} << 20U;

}  // namespace

Pattern byte_pattern(std::uint64_t key) {
  Pattern pattern;
  pattern.format = NumberFormat::of(COLLRUN_TYPE_UINT8);
  pattern.key = key;
  return pattern;
}

std::size_t data_sets_for(const CallOperands& operands) { return operands.packed_bytes(false) <= 256 << 10U ? 7 : 3; }

void OperandStoreSizes::add(const CallOperands& operands) {
  const std::uint64_t all_sets = data_sets_for(operands) * operands.packed_bytes(false);
  input_bytes =
      std::max({input_bytes, all_sets, std::min(input_bytes + all_sets, usual_input_bytes), allocation_alignment});
  log_bytes = std::max({log_bytes, 2 * operands.packed_bytes(true), least_log_bytes});
}

OperandStore::OperandStore(Rank& rank, BufferChecker& checker, Watchdog& watchdog, const OperandStoreSizes& sizes)
    : rank_(rank),
      checker_(checker),
      watchdog_(watchdog),
      sizes_(sizes),
      inputs_(rank.device->allocate(sizes.input_bytes, COLLRUN_MEMORY_PLAIN)),
      log_(rank.device->allocate(sizes.log_bytes, COLLRUN_MEMORY_PLAIN)) {}

const std::vector<const std::byte*>& OperandStore::uploaded(const std::shared_ptr<DataSet>& data) {
  if (const auto found = uploaded_.find(data); found != uploaded_.end()) return found->second;
  if (used_input_bytes_ + data->operands.packed_bytes(false) > sizes_.input_bytes) {
    uploaded_.clear();
    used_input_bytes_ = 0;
  }
  // A copy that waited inside the driver could keep a peer from launching what this stream waits for.
  rank_.device->drain();
  std::vector<const std::byte*>& places = uploaded_[data];
  for (std::size_t operand = 0; operand < data->operands.size(); ++operand) {
    const std::span<const std::byte> input = data->input(rank_.team.rank, operand);
    std::byte* const place = static_cast<std::byte*>(inputs_.get()) + used_input_bytes_;
    if (!input.empty()) rank_.device->transfer(place, input.data(), input.size());
    places.push_back(place);
    used_input_bytes_ += in_whole_pages(input.size());
    watchdog_.beat();
  }
  return places;
}

std::uint64_t OperandStore::log_capacity(const CallOperands& operands) const {
  return sizes_.log_bytes / std::max<std::uint64_t>(operands.packed_bytes(true), 1);
}

void OperandStore::record(Submission submission, const std::vector<std::span<std::byte>>& outputs) {
  if (used_log_bytes_ + submission.data->operands.packed_bytes(true) > sizes_.log_bytes) judge_log();
  Record& record = records_.emplace_back(Record{std::move(submission)});
  std::vector<Span> spans;
  for (const std::span<std::byte> output : outputs) {
    std::byte* const place = static_cast<std::byte*>(log_.get()) + used_log_bytes_;
    record.copies.emplace_back(place, output.size());
    used_log_bytes_ += (output.size() + 15) / 16 * 16;
    if (output.empty()) continue;
    spans.push_back({.data = place,
                     .count = output.size(),
                     .bits = std::bit_cast<std::uint64_t>(output.data()),
                     .content = Content::copy});
  }
  checker_.fill(byte_pattern(0), spans);
}

void OperandStore::judge_log() {
  if (records_.empty()) return;
  rank_.device->drain();
  std::vector<Record> records = std::exchange(records_, {});
  std::vector<std::byte> log(std::exchange(used_log_bytes_, 0));
  if (!verdict_.objection.empty()) return;
  if (!log.empty()) rank_.device->transfer(log.data(), log_.get(), log.size());
  std::vector<Submission> submissions;
  for (Record& record : records) {
    for (const std::span<std::byte> copy : record.copies) {
      const auto start = log.begin() + (copy.data() - static_cast<std::byte*>(log_.get()));
      record.submission.outputs.emplace_back(start, start + std::ssize(copy));
    }
    submissions.push_back(std::move(record.submission));
  }
  const double worst_error = verdict_.worst_error;
  verdict_ = judge_submissions(std::move(submissions), watchdog_);
  verdict_.worst_error = std::max(verdict_.worst_error, worst_error);
}

Verdict OperandStore::take_verdict() {
  judge_log();
  return std::exchange(verdict_, {});
}

}  // namespace collrun::runner
