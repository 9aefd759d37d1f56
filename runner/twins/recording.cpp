#include "twins/recording.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "base/serialize.hpp"
#include "twins/page_names.hpp"
#include "twins/plugin_ptx.hpp"

// The ranks' records go to rank 0 as text.
namespace collrun::runner::memory_order {
using runner::from_json;
using runner::to_json;
}  // namespace collrun::runner::memory_order

namespace collrun::runner {

using memory_order::Pages;
using memory_order::Range;
using memory_order::Region;
using memory_order::Step;
using memory_order::Use;

Recording::Recording(RankTwins& twins, const Algorithm& algorithm) : twins_(twins), algorithm_(algorithm) {
  twins.log().clear();
}

void Recording::begin_callers_step(std::string name, std::vector<Range> buffers) {
  record_.steps.push_back({.name = std::move(name), .writes = std::move(buffers), .is_callers = true});
  record_.kernels.emplace_back();
  twins_.mark_step();
}

void Recording::queue_call(const std::string& name, const std::vector<TwinStep>& steps) {
  for (std::size_t place = 0; place < steps.size(); ++place) {
    const CapturedStep& step = steps[place].captured;
    const char* const kind = step.kernel ? "kernel" : step.reads.empty() && !step.reads_host_memory ? "memset" : "copy";
    record_.steps.push_back(
        {.name = steps.size() == 1 ? name : fmt::format("step {} of {}, a {}", place + 1, name, kind),
         .is_dependent_launch = step.kernel && step.kernel->is_dependent_launch,
         .reads = step.reads,
         .writes = step.writes});
    record_.kernels.push_back(step.kernel ? source_of(algorithm_, *step.kernel) : KernelSource{});
    twins_.mark_step();
    twins_.queue(steps[place]);
  }
}

void Recording::add_region(const std::string& name, Range range, Use use) {
  record_.regions.push_back({name, range, use});
}

std::optional<RecordedTrace> Recording::finish() {
  for (const MulticastRange& range : rank_.multicast_ranges.all()) {
    add_region(fmt::format("a multicast range of rank {}", rank_.team.rank), {range.address, range.bytes},
               Use::multicast);
  }
  rank_.drain();
  const std::vector<std::string> records = rank_.all_gather_text(serialize(record_));
  RecordedTrace recorded = rank_.team.rank == 0 ? assemble(records) : RecordedTrace{};
  give_pages_one_name(recorded.trace);
  return rank_.team.rank == 0 ? std::optional(std::move(recorded)) : std::nullopt;
}

RecordedTrace Recording::assemble(const std::vector<std::string>& records) const {
  RecordedTrace recorded{{.has_multicast = twins_.has_multicast()}};
  memory_order::Trace& trace = recorded.trace;
  std::map<KernelSource, std::pair<std::uint32_t, std::uint32_t>> sites_by_kernel;
  for (const std::string& text : records) {
    const std::uint64_t prefix = address_prefix(rank_.team, static_cast<int>(recorded.ranks.size()));
    const RankRecord& record = recorded.ranks.emplace_back(Json::parse(text).get<RankRecord>());
    for (Region region : record.regions) {
      region.range.address += prefix;
      trace.regions.push_back(std::move(region));
    }
    std::vector<Step>& steps = trace.steps.emplace_back(record.steps);
    for (std::size_t place = 0; place < steps.size(); ++place) {
      const KernelSource& kernel = record.kernels[place];
      if (kernel.name.empty()) continue;
      const auto [sites, is_new] = sites_by_kernel.try_emplace(kernel);
      if (is_new) {
        const std::size_t first = trace.sites.size();
        append(trace.sites, make_twin(module_with(algorithm_, kernel), {kernel.name}, {}).sites);
        sites->second = {first, trace.sites.size() - first};
      }
      std::tie(steps[place].first_site, steps[place].site_count) = sites->second;
    }
  }
  twins_.log().read_into(trace);
  return recorded;
}

void Recording::give_pages_one_name(memory_order::Trace& trace) {
  const bool leads = rank_.team.rank == 0;
  const std::string listed = rank_.all_gather_text(leads ? serialize(pages_touched(trace)) : "").front();
  auto pages = Json::parse(listed).at(static_cast<std::size_t>(rank_.team.rank)).get<Pages>();
  std::vector<std::uint64_t> owned;
  for (const Region& region : record_.regions) {
    if (region.use != Use::multicast) {
      append(owned, pages_of(region.range));
      continue;
    }
    // An ordinary access there is undefined.
    const auto is_inside = [&](std::uint64_t page) { return region.range.contains(page); };
    std::erase_if(pages.touched, is_inside);
    std::erase_if(pages.written, is_inside);
  }
  const std::vector<std::uint64_t> names = name_pages(rank_, twins_.driver(), pages, owned);

  using Named = std::pair<std::vector<std::uint64_t>, std::vector<std::uint64_t>>;
  const std::vector<std::string> all = rank_.all_gather_text(serialize(Named(pages.touched, names)));
  if (!leads) return;
  std::vector<memory_order::PageNames> by_rank(all.size());
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    const auto [addresses, their_names] = Json::parse(all[rank]).get<Named>();
    by_rank[rank].prefix = address_prefix(rank_.team, static_cast<int>(rank));
    for (std::size_t place = 0; place < addresses.size(); ++place)
      by_rank[rank].by_page[addresses[place]] = their_names[place];
  }
  rename_pages(trace, by_rank);
}

}  // namespace collrun::runner
