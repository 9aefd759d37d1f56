#include "support/settings.hpp"

namespace collrun::support {
namespace {

std::uint64_t value_or(const Options& options, const collrun_option& option, std::uint64_t undeclared) {
  return options.has(option.name) ? options.integer(option.name) : undeclared;
}

}  // namespace

std::uint64_t limit_or(const Options& options, const char* name, std::uint64_t automatic) {
  const std::int64_t value = options.integer(name);
  return value < 0 ? automatic : value;
}

std::string why_not_for_team(Device device, const collrun_team& team) {
  if (team.size > kernels::max_ranks) {
    return "it serves up to " + std::to_string(kernels::max_ranks) + " ranks; ar_hier spans more";
  }
  if (resident_blocks(device, team) == 0) {
    return "ranks that share a GPU need an SM each; use at most " + std::to_string(team.processor_count) + " per GPU";
  }
  return {};
}

std::string beyond_limit(const char* what, std::uint64_t limit, int ranks) {
  return "its scratch holds " + std::string(what) + " of up to " + std::to_string(limit) + " bytes at " +
         std::to_string(ranks) + " ranks; auto serves every size";
}

bool needs_staging(const Setup& setup) {
  return std::any_of(setup.allocations.begin(), setup.allocations.end(),
                     [](const collrun_allocation* each) { return each->memory != COLLRUN_MEMORY_SYMMETRIC; });
}

Settings::Settings(const Description& description, const collrun_team& team, const Options& options)
    : device(device_named(description.device)),
      ranks(team.size),
      shares_device(team.ranks_per_device > 1),
      processors(resident_blocks(device, team)),
      blocks(std::min(processors, static_cast<int>(value_or(options, blocks_option, 64)))),
      wide_from(value_or(options, wide_from_option, 8 * mib)),
      least_block_bytes(kernels::slice_length(value_or(options, block_bytes_option, kib), 1, 64)),
      staging_bytes(kernels::slice_length(value_or(options, staging_bytes_option, 0), 1, kernels::line_bytes)),
      first_epoch(static_cast<std::uint32_t>(value_or(options, first_epoch_option, 0))) {
  // A CPU's chunk should stay in its second-level cache. A GPU's should outlast the launches around it.
  if (staging_bytes == 0) staging_bytes = device == Device::cpu ? 256 * kib : 32 * mib;
}

}  // namespace collrun::support
