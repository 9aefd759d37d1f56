#include "modes/check/shrink.hpp"

#include <algorithm>
#include <bit>

#include "base/lists.hpp"

namespace collrun::runner {
namespace {

class Shrinker {
 public:
  Shrinker(TrialRunner& runner, FailedAttempt failed, double seconds)
      : runner_(runner), original_(failed.attempt), best_{std::move(failed)}, seconds_(seconds) {
    best_.attempt.variant = best_.result.variant;
    best_.attempt.varies_options = false;
  }

  ShrunkFailure run() {
    const Attempt narrowest = narrowed(best_.attempt, failed_call());
    // Gigabytes are not worth running twice more, and a call of that size is always made on its own.
    if (buffer_bytes(failed_call()) > 1024 * mebibyte) return {{narrowest, std::move(best_.result)}};
    const double allowance = seconds_;
    if (fails_too(narrowest)) {
      try_original_options();
      try_smaller_counts();
      try_usual_values();
    } else {
      try_mixtures(narrowest);
    }
    for (seconds_ = allowance / 2; best_.runs < 5 && seconds_ > 0;) {
      const Status status = run_once(best_.attempt).status;
      best_.runs += status != Status::incomplete ? 1 : 0;
      best_.failed_runs += status == Status::wrong ? 1 : 0;
    }
    return std::move(best_);
  }

 private:
  [[nodiscard]] const CallSpec& failed_call() const { return best_.result.failed_call.value(); }

  TrialResult run_once(const Attempt& attempt) {
    TrialResult result = runner_.run(attempt, std::max(seconds_, 3.0));
    seconds_ -= std::max(result.seconds, 1e-3);
    return result;
  }

  /// An attempt must fail twice, so that a race is not traded for one that rarely shows.
  bool fails_too(const Attempt& attempt) {
    TrialResult result;
    for (int run = 0; run < 2; ++run) {
      if (seconds_ <= 0) return false;
      result = run_once(attempt);
      if (result.status != Status::wrong || size_of(result.failed_call.value()) > size_of(failed_call())) return false;
    }
    best_ = {{attempt, std::move(result)}, std::nullopt, 2, 2};
    return true;
  }

  void try_original_options() {
    Attempt attempt = best_.attempt;
    attempt.variant = original_.variant;
    if (attempt.variant != best_.attempt.variant) fails_too(attempt);
  }

  /// The first few, and then each power of two and the count after it.
  void try_smaller_counts() {
    const std::uint64_t multiple = count_multiple_of(original_.variant->algorithm(), failed_call());
    Attempt smaller = best_.attempt;
    CallSpec call = failed_call();
    for (std::uint64_t units = 1, failing = call.count; units * multiple < failing;
         units = units < 4 || std::has_single_bit(units) ? units + 1 : 2 * (units - 1)) {
      call.count = units * multiple;
      smaller.calls.sizes = {size_of(call)};
      if (fails_too(smaller)) return;
    }
  }

  void try_usual_values() {
    for (const Axis& axis : all_axes()) {
      Attempt plainer = best_.attempt;
      const std::vector<std::string>& values = plainer.calls.chosen(axis.key);
      if (!axis.shrinks || values.empty() || values.front() == axis.usual) continue;
      plainer.calls.values[axis.key] = {axis.usual};
      fails_too(plainer);
    }
  }

  /// It takes more than one call: perhaps one that came just before, or else a mixture of sizes.
  void try_mixtures(const Attempt& alone) {
    const bool passes_alone =
        seconds_ > 0 && run_once(alone).status == Status::passed && run_once(alone).status == Status::passed;
    for (const CallSpec& earlier : passes_alone ? Calls(best_.result.earlier_calls) : Calls()) {
      Attempt pair = alone;
      const CallSelection other = narrowed(best_.attempt, earlier).calls;
      add_once(pair.calls.sizes, other.sizes.front());
      for (const Axis& axis : all_axes()) {
        if (axis.in_trials != InTrials::filtered) continue;
        for (const std::string& value : other.chosen(axis.key)) add_once(pair.calls.values[axis.key], value);
      }
      if (!fails_too(pair)) continue;
      // The two calls' sizes and types also combine in other ways, one of which may fail alone.
      const Attempt single = narrowed(pair, failed_call());
      const Calls& before = best_.result.earlier_calls;
      if (!fails_too(single) && !before.empty() && run_once(single).status == Status::passed)
        best_.needed_call = before.front();
      return;
    }
    Attempt attempt = best_.attempt;
    for (const char* key : {"type", "op", "hidden", "with"}) {
      if (alone.calls.values.contains(key)) attempt.calls.values[key] = alone.calls.chosen(key);
    }
    fails_too(attempt);
  }

  TrialRunner& runner_;
  Attempt original_;
  ShrunkFailure best_;
  double seconds_;
};

}  // namespace

Attempt narrowed(Attempt attempt, CallSpec call) {
  // Calls that lie apart differ by whole pages.
  call.send_offset %= margin_bytes / call.element_bytes();
  call.receive_offset %= margin_bytes / call.element_bytes();
  attempt.calls.choose_size(size_of(call));
  for (const Axis& axis : all_axes()) {
    if (axis.in_trials == InTrials::constant || !axis.applies(call) || attempt.calls.chosen(axis.key).size() == 1)
      continue;
    attempt.calls.values[axis.key] = {axis.values.get(call)};
  }
  return attempt;
}

ShrunkFailure shrink(TrialRunner& runner, FailedAttempt failed, double seconds) {
  return Shrinker(runner, std::move(failed), seconds).run();
}

}  // namespace collrun::runner
