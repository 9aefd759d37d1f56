#include "spec/call_selection.hpp"

#include <algorithm>
#include <utility>

#include "base/failure.hpp"

namespace collrun::runner {

std::vector<std::uint64_t> sweep_sizes(const Sweep& sweep) {
  constexpr std::uint64_t default_first = 8;
  constexpr std::uint64_t default_last = 32 << 20;
  constexpr std::uint64_t default_step = 1 << 20;
  const std::uint64_t first = sweep.first.value_or(std::min(default_first, sweep.last.value_or(default_first)));
  const std::uint64_t last = sweep.last.value_or(std::max(default_last, first));
  const std::uint64_t factor = sweep.factor.value_or(sweep.step ? 1 : 2);
  const std::uint64_t step = sweep.step.value_or(default_step);

  if (first > last) fail(Exit::usage, "the sweep is reversed: -b {} is above -e {}. Swap them.", first, last);
  if (factor == 0) fail(Exit::usage, "-f 0 would never reach the last size. Use a factor of 2 or more.");
  if (factor == 1 && step == 0) fail(Exit::usage, "-i 0 would never reach the last size. Use a step above 0, or -f.");
  if (factor > 1 && first == 0 && last > 0) {
    fail(Exit::usage, "-b 0 stays 0 when it is multiplied. Start at 1 or more, or use -i.");
  }
  if (factor == 1 && (last - first) / step >= max_cases) {
    fail(Exit::usage, "the sweep has {} sizes, and a run may have {} cases. Use a larger step, or -f.",
         (last - first) / step + 1, max_cases);
  }

  std::vector<std::uint64_t> sizes{first};
  while (sizes.back() < last && (factor > 1 ? sizes.back() <= last / factor : step <= last - sizes.back())) {
    sizes.push_back(factor > 1 ? sizes.back() * factor : sizes.back() + step);
  }
  return sizes;
}

const std::vector<std::string>& CallSelection::chosen(std::string_view key) const {
  static const std::vector<std::string> none;
  const auto found = values.find(axis_of(key).key);
  return found != values.end() ? found->second : none;
}

bool CallSelection::allows(const CallSpec& call, const Axis& axis) const {
  const auto found = values.find(axis.key);
  if (found == values.end() || !axis.applies(call)) return true;
  if (axis.is_spelled_by_resolve)
    return std::ranges::count(axis.resolve(call, found->second), axis.values.get(call)) > 0;
  return std::ranges::count(found->second, axis.values.get(call)) > 0;
}

std::vector<std::uint64_t> CallSelection::sizes_for(const CallSpec& call) const {
  std::vector<std::uint64_t> all = sizes;
  for (const std::uint64_t count : tokens) all.push_back(count * call.hidden * call.element_bytes());
  return all;
}

int CallSelection::largest_root() const {
  const std::vector<int> roots = chosen("root", &CallSpec::root, {-1});
  return std::ranges::min(roots) < 0 ? -1 : std::ranges::max(roots);
}

std::shared_ptr<const Traffic> CallSelection::matrix_traffic(int ranks) const {
  return matrix ? std::make_shared<Traffic>(Traffic::from_matrix(ranks, *matrix, matrix_scale)) : nullptr;
}

std::vector<CallSpec> CallSelection::product(const CallSpec& start) const {
  std::vector<Axis> axes = all_axes();
  std::erase_if(axes, [](const Axis& axis) { return !axis.values.set; });
  std::ranges::stable_sort(axes, {}, &Axis::sweep_depth);
  std::vector<CallSpec> calls{start};
  for (const Axis& axis : axes) {
    const std::vector<std::string>& named = chosen(axis.key);
    for (const CallSpec& call : std::exchange(calls, {})) {
      if (!axis.applies(call)) {
        calls.push_back(call);
        continue;
      }
      const std::vector<std::string> swept = axis.resolve != nullptr ? axis.resolve(call, named)
                                             : named.empty()         ? std::vector{axis.usual}
                                                                     : named;
      for (const std::string& value : swept) axis.values.set(calls.emplace_back(call), value);
      check_case_count(calls.size());
    }
  }
  return calls;
}

void check_case_count(std::uint64_t count) {
  if (count > max_cases) {
    fail(Exit::usage, "these choices make more than {} cases, the limit for one run. Split the run.", max_cases);
  }
}

}  // namespace collrun::runner
