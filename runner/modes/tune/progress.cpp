#include "modes/tune/progress.hpp"

#include <algorithm>
#include <utility>

namespace collrun::runner {

void TuningProgress::receive(const TuneRecord& record) {
  std::visit([this](const auto& kind) { this->take(kind); }, record);
}

void TuningProgress::take(const TuningCallBegan& began) {
  if (calls_.size() == finished_calls) calls_.push_back({began.keys});
}

void TuningProgress::take(TuningCallFinished /*finished*/) {
  ++finished_calls;
  times.clear();
}

void TuningProgress::take(const CandidateLeft& left) {
  if (left.declined && running_) skips.add(running_->choice.text(), *left.declined);
  if (!left.wrong_result.empty()) charge_to_candidate("wrong", Failure(Exit::wrong_result, left.wrong_result));
  running_.reset();
}

bool TuningProgress::charge_to_candidate(const std::string& status, const Failure& failure) {
  if (!running_) return false;
  failures.push_back({*std::exchange(running_, std::nullopt), status, failure.code(), failure.what()});
  return true;
}

bool TuningProgress::has_failed(const std::string& collective, const Choice& choice) const {
  return std::ranges::any_of(failures, [&](const FailedCandidate& one) {
    return one.is_of_algorithm(collective, choice) && one.choice.options == choice.options;
  });
}

std::vector<TunedCall> TuningProgress::sound_calls() const {
  std::vector<TunedCall> sound = calls_;
  for (TunedCall& call : sound) {
    const auto is_out = [&](const Choice& choice) { return has_failed(call.keys.at("collective"), choice); };
    for (auto& size : call.sizes) std::erase_if(size.second, is_out);
    std::erase_if(call.sizes, [](const auto& size) { return size.second.empty(); });
  }
  std::erase_if(sound, [](const TunedCall& call) { return call.sizes.empty(); });
  return sound;
}

}  // namespace collrun::runner
