#include "supervise/plugin_probe.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <exception>
#include <filesystem>

#include "base/text.hpp"
#include "host/plugin_library.hpp"
#include "host/plugin_search.hpp"
#include "supervise/child.hpp"

namespace collrun::runner {
namespace {

void try_in_child(const std::filesystem::path& file, double timeout_seconds) {
  constexpr char loaded = '+';
  constexpr char refused = '-';
  Pipe answer;
  Child child([&] {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::string text(1, loaded);
    try {
      open_plugin(file);
    } catch (const std::exception& error) {
      text = refused + std::string(error.what());
    }
    return answer.write_end.write(text.substr(0, PIPE_BUF)) ? 0 : 1;
  });
  if (!child.ends_within(timeout_seconds)) {
    fail(Exit::timeout,
         "it was still loading after {:.3g} s. Its constructors and collrun_get_plugin must not wait for anything.",
         timeout_seconds);
  }
  std::array<char, PIPE_BUF> text{};
  fcntl(answer.read_end.number(), F_SETFL, O_NONBLOCK);
  const ssize_t length = read(answer.read_end.number(), text.data(), text.size());
  if (length <= 0) fail(Exit::error, "it {} while loading.", child.ending());
  if (text[0] == refused) throw Failure(Exit::error, std::string(text.data() + 1, text.data() + length));
}

LoadedPlugin load_plugin(const std::filesystem::path& file, Watchdog& watchdog) try {
  watchdog.step("loading " + printable(file.string()));
  check_plugin_file(file);
  // Short of the step's own deadline, so that the probe gets to name the cause.
  try_in_child(file, std::min(watchdog.timeout_seconds * 0.75, 20.0));
  return open_plugin(file);
} catch (const Failure& failure) {
  fail(failure.code(), "cannot load {}: {}", printable(file.string()), failure.what());
}

void add_plugin(Catalog& catalog, LoadedPlugin plugin) {
  const auto earlier = std::ranges::find(catalog, plugin.name, &LoadedPlugin::name);
  if (earlier == catalog.end()) return catalog.push_back(std::move(plugin));
  if (std::filesystem::equivalent(earlier->path, plugin.path)) return;
  fail(Exit::error, "{} and {} are both the plugin {}. Rename one file to run both.", printable(earlier->path),
       printable(plugin.path), plugin.name);
}

}  // namespace

Catalog load_catalog(const std::vector<std::string>& named, Worker& worker) {
  Catalog catalog;
  for (const std::string& given : named) add_plugin(catalog, load_plugin(locate_plugin(given), worker.watchdog));
  if (!named.empty()) return catalog;
  for (const std::filesystem::path& file : discover_plugins()) {
    try {
      add_plugin(catalog, load_plugin(file, worker.watchdog));
    } catch (const Failure& failure) {
      worker.log.warn(fmt::format("{} Going on without {}.", failure.what(), printable(file.string())));
    }
  }
  return catalog;
}

}  // namespace collrun::runner
