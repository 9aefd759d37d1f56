#include "communicator/settings.hpp"

#include <span>

#include "base/text.hpp"
#include "spec/abi_table.hpp"

namespace collrun::runner {

CommunicatorSettings::CommunicatorSettings(const collrun_communicator_settings* given) try {
  constexpr std::size_t first_size = 112;
  constexpr int max_size = 1024;
  table = copy_struct(given, first_size, "the communicator's settings");
  if (table.size < 1 || table.size > max_size || table.rank < 0 || table.rank >= table.size) {
    fail(Exit::usage, "rank {} of {} makes no sense. There are 1 to {} ranks, counted from 0.", table.rank, table.size,
         max_size);
  }
  if (table.all_gather == nullptr) fail(Exit::usage, "the communicator's settings have no all_gather.");
  if (!(table.timeout_seconds >= 0)) fail(Exit::usage, "the timeout is {} s. Give more than 0.", table.timeout_seconds);
  if (table.staging_bytes > std::uint64_t{1} << 40U) fail(Exit::usage, "staging_bytes is beyond any device's memory.");
  if (table.timeout_seconds == 0) table.timeout_seconds = 600;
  if (table.staging_bytes == 0) table.staging_bytes = std::uint64_t{32} << 20U;
  device = table.device != nullptr ? table.device : COLLRUN_DEVICE_CUDA;
  if (device != COLLRUN_DEVICE_CUDA && !is_on_cpu())
    fail(Exit::usage, "the device is '{}'. Use cuda or cpu.", printable(device));
  tuning = whole_text(table.tuning);
  check_array(table.plugins, table.plugin_count, "the plugins");
  for (const char* plugin : std::span(table.plugins, table.plugin_count)) plugins.push_back(whole_text(plugin));
  algorithms = split(whole_text(table.algorithms), ',');
  collectives = split(whole_text(table.collectives), ',');
} catch (const Failure& failure) {
  throw Failure(Exit::usage, failure.what());
}

}  // namespace collrun::runner
