// From a failed attempt to a smaller one that fails too.
#include <algorithm>

#include "modes/check/case_generator.hpp"
#include "modes/check/trial_runner.hpp"

namespace collrun::runner {

Attempt narrowed(Attempt attempt, CallSpec call) {
  // Calls that lie apart differ by whole pages.
  call.send_offset %= margin_bytes / call.element_bytes();
  call.receive_offset %= margin_bytes / call.element_bytes();
  attempt.calls.sizes = {size_of(call)};
  for (const Axis& axis : all_axes()) {
    if (axis.in_trials == InTrials::constant || !axis.applies(call) || attempt.calls.chosen(axis.key).size() == 1)
      continue;
    attempt.calls.values[axis.key] = {axis.values.get(call)};
  }
  return attempt;
}

FailedAttempt shrink(TrialRunner& runner, FailedAttempt failed, double seconds) {
  CallSpec call = *failed.result.failed_call;
  const Attempt narrowest = narrowed(failed.attempt, call);
  // Gigabytes are not worth running twice more, and a call of that size is always made on its own.
  if (buffer_bytes(call) > 1024 * mebibyte) return {narrowest, std::move(failed.result)};

  // An attempt must fail twice, so that a race is not traded for one that rarely shows.
  const auto fails_too = [&](const Attempt& attempt) {
    TrialResult result;
    for (int run = 0; run < 2; ++run) {
      if (seconds <= 0) return false;
      result = runner.run(attempt, seconds);
      seconds -= result.seconds;
      if (result.status != Status::wrong) return false;
    }
    failed = {attempt, std::move(result)};
    return true;
  };
  if (!fails_too(narrowest)) {
    // It takes a mixture of calls, so perhaps only of sizes.
    Attempt attempt = failed.attempt;
    for (const char* key : {"type", "op"}) {
      if (narrowest.calls.values.contains(key)) attempt.calls.values[key] = narrowest.calls.chosen(key);
    }
    fails_too(attempt);
    return failed;
  }
  const std::uint64_t multiple = std::max<std::uint64_t>(narrowest.variant->algorithm().table.count_multiple, 1);
  Attempt smaller = narrowest;
  for (std::uint64_t units = 1, failing = call.count; units * multiple < failing;
       units = units < 5 ? units + 1 : 2 * units - 1) {
    call.count = units * multiple;
    smaller.calls.sizes = {size_of(call)};
    if (fails_too(smaller)) break;
  }
  for (const Axis& axis : all_axes()) {
    const std::vector<std::string>& values = narrowest.calls.chosen(axis.key);
    if (!axis.shrinks || values.empty() || values.front() == axis.usual) continue;
    Attempt plainer = failed.attempt;
    plainer.calls.values[axis.key] = {axis.usual};
    fails_too(plainer);
  }
  return failed;
}

}  // namespace collrun::runner
