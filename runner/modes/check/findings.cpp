#include "modes/check/findings.hpp"

#include <algorithm>
#include <variant>

namespace collrun::runner {

Finding& CheckedAlgorithm::finding(const std::string& trial) {
  const auto found = std::ranges::find(findings, trial, &Finding::trial);
  return found != findings.end() ? *found : findings.emplace_back(Finding{.trial = trial});
}

CheckedAlgorithm& Findings::algorithm(const std::string& name) {
  const auto found = std::ranges::find(algorithms, name, &CheckedAlgorithm::name);
  return found != algorithms.end() ? *found : algorithms.emplace_back(CheckedAlgorithm{.name = name});
}

void Findings::receive(const CheckRecord& record) {
  std::visit([this](const auto& kind) { this->take(kind); }, record);
}

void Findings::take(const AlgorithmsListed& listed) {
  for (const std::string& name : listed.names) algorithm(name);
}

void Findings::take(const AttemptBegan& attempt) {
  activity_ = Activity::attempt;
  if (attempt.algorithm != attempt_.algorithm || attempt.ranks != attempt_.ranks) cause_of_hang_.clear();
  attempt_ = attempt;
}

void Findings::take(const FailureShrunk& shrunk) {
  if (shrunk.is_final) activity_ = Activity::none;
  current().text = shrunk.text;
  current().failed = shrunk.failed;
}

void Findings::take(const AttemptEnded& ended) {
  Finding& finding = current();
  const Status status = ended.status;
  const bool says_more =
      status == finding.status && !is_failure(status) && (finding.text.empty() || ended.weight > finding.weight);
  if (status > finding.status || says_more) {
    finding.status = status;
    finding.is_error = status == Status::crashed;
    finding.text = ended.text;
    finding.weight = ended.weight;
    finding.failed = ended.failed;
  }
  finding.calls += ended.calls;
  finding.seconds += ended.seconds;
  finding.coverage.add(ended.coverage);
  finding.done.emplace(attempt_.ranks, attempt_.seed);
  if (status != Status::not_tested) {
    finding.ranks.insert(attempt_.ranks);
    finding.seeds.insert(attempt_.seed);
  }
  if (is_failure(status)) finding.failed_seeds.insert(attempt_.seed);
  // Only the first failure is shrunk.
  activity_ = is_failure(status) && finding.failed_seeds.size() == 1 ? Activity::shrinking : Activity::none;
}

bool Findings::charge_to_trial(const Failure& failure, bool crashed) {
  if (activity_ == Activity::none || failure.code() == Exit::usage) return false;
  Finding& finding = current();
  if (activity_ == Activity::shrinking || is_failure(finding.status)) {
    finding.text += fmt::format("\nThen: {}", failure.what());
  } else {
    finding.status = failure.code() == Exit::timeout ? Status::hung : Status::crashed;
    finding.is_error = !crashed;
    finding.text = failure.what();
    if (finding.status == Status::hung && !cause_of_hang_.empty()) finding.text = cause_of_hang_ + "\n" + finding.text;
    finding.failed = running_;
  }
  finding.ranks.insert(attempt_.ranks);
  finding.seeds.insert(attempt_.seed);
  finding.failed_seeds.insert(attempt_.seed);
  algorithm(attempt_.algorithm).abandoned = true;
  activity_ = Activity::none;
  return true;
}

void Findings::close(const std::vector<std::string>& trials) {
  if (activity_ == Activity::attempt && !is_failure(current().status)) {
    current().status = Status::incomplete;
    current().text = "the check ended during it";
  }
  for (CheckedAlgorithm& one : algorithms) {
    const bool had_error = std::ranges::count(one.findings, std::string_view("error"), &Finding::status_name) > 0;
    std::deque<Finding> ordered;
    for (const std::string& trial : trials) {
      Finding& finding = ordered.emplace_back(one.finding(trial));
      if (finding.status != Status::not_tested || !finding.text.empty()) continue;
      finding.text = !one.abandoned ? "the check ended before it"
                     : had_error    ? "an earlier trial ended in an error"
                                    : "an earlier trial crashed or hung";
    }
    one.findings = std::move(ordered);
  }
}

std::uint64_t Findings::count(std::string_view status_name) const {
  std::uint64_t total = 0;
  for (const CheckedAlgorithm& one : algorithms)
    total += std::ranges::count(one.findings, status_name, &Finding::status_name);
  return total;
}

Exit Findings::exit() const {
  Status gravest = Status::not_tested;
  for (const CheckedAlgorithm& one : algorithms) {
    for (const Finding& finding : one.findings) gravest = std::max(gravest, finding.status);
  }
  return info_of(gravest).exit;
}

}  // namespace collrun::runner
