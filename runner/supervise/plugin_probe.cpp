#include "supervise/plugin_probe.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <exception>
#include <filesystem>
#include <thread>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "host/plugin_library.hpp"
#include "host/plugin_search.hpp"
#include "supervise/child.hpp"
#include "supervise/python_plugins.hpp"

namespace collrun::runner {
namespace {

using Path = std::filesystem::path;

constexpr char probe_loaded = '+';
constexpr char probe_refused = '-';
constexpr char probe_hung = '?';

LoadedPlugin open_any_plugin(const Path& file, Watchdog& watchdog) {
  return is_python_plugin(file) ? open_python_plugin(file, watchdog) : open_plugin(file);
}

/// Keeps both ends of a long text, which are the cause and the innermost frames of a traceback.
int answer_probe(const Pipe& answer, char kind, std::string text) {
  if (text.size() > PIPE_BUF - 8) text = text.substr(0, 1000) + "\n...\n" + text.substr(text.size() - 3000);
  return answer.write_end.write(kind + text) ? 0 : 1;
}

/// An import may compile kernels, which only the child can tell. So it keeps its own time.
void limit_import(const Pipe& answer, double seconds, Watchdog& watchdog) {
  std::thread([&answer, &watchdog, deadline = steady_seconds() + seconds] {
    while (steady_seconds() < deadline + watchdog.excused_seconds())
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    _exit(answer_probe(answer, probe_hung, python_stacks()));
  }).detach();
}

void try_in_child(const Path& file, Watchdog& watchdog) {
  const bool is_python = is_python_plugin(file);
  // Short of the step's own deadline, so that the probe gets to name the cause.
  const double seconds = is_python ? watchdog.startup_seconds * 0.75 : std::min(watchdog.timeout_seconds * 0.75, 20.0);
  Pipe answer;
  Child child([&] {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    if (is_python) limit_import(answer, seconds, watchdog);
    try {
      open_any_plugin(file, watchdog);
    } catch (const std::exception& error) {
      return answer_probe(answer, probe_refused, error.what());
    }
    return answer_probe(answer, probe_loaded, "");
  });
  for (const double deadline = steady_seconds() + seconds + (is_python ? max_excused_seconds : 0);
       !child.ends_within(0.05);) {
    if (is_python) watchdog.beat();
    if (steady_seconds() < deadline) continue;
    fail(Exit::timeout,
         "it was still loading after {:.3g} s. Its constructors and collrun_get_plugin must not wait for anything.",
         seconds);
  }
  std::array<char, PIPE_BUF> bytes{};
  fcntl(answer.read_end.number(), F_SETFL, O_NONBLOCK);
  const ssize_t length = read(answer.read_end.number(), bytes.data(), bytes.size());
  if (length <= 0) fail(Exit::error, "it {} while loading.", child.ending());
  const std::string text = valid_utf8({bytes.data() + 1, bytes.data() + length});
  if (bytes[0] == probe_refused) throw Failure(Exit::error, text);
  if (bytes[0] == probe_hung)
    fail(Exit::timeout, "it was still being imported after {:.3g} s. If it is only slow, raise -T.{}", seconds, text);
}

/// Runs `action` as a step of loading that file, which a Failure then names.
template <class Action>
auto while_loading(const Path& file, Watchdog& watchdog, const Action& action) try {
  const std::string doing = "loading " + printable(file.string());
  is_python_plugin(file) ? watchdog.startup_step(doing) : watchdog.step(doing);
  return action(file, watchdog);
} catch (const Failure& failure) {
  fail(failure.code(), "cannot load {}: {}", printable(file.string()), failure.what());
}

void probe_plugin(const Path& file, Watchdog& watchdog) {
  if (!is_python_plugin(file)) check_plugin_file(file);
  try_in_child(file, watchdog);
}

void add_plugin(Catalog& catalog, LoadedPlugin plugin) {
  const auto earlier = std::ranges::find(catalog, plugin.name, &LoadedPlugin::name);
  if (earlier == catalog.end()) return catalog.push_back(std::move(plugin));
  if (std::filesystem::equivalent(earlier->path, plugin.path)) return;
  fail(Exit::error, "{} and {} are both the plugin {}. Rename one file to run both.", printable(earlier->path),
       printable(plugin.path), plugin.name);
}

/// A Python file often fails for its environment alone, such as a missing package. So the other plugins go on.
Catalog load_named(const std::vector<std::string>& named, Worker& worker) {
  // All probes come first: a process that has imported something may have threads, and must not fork.
  std::vector<Path> files;
  for (std::size_t place = 0; place < named.size(); ++place) {
    const Path file = locate_plugin(named[place]);
    if (worker.left_out.contains(file)) continue;
    try {
      while_loading(file, worker.watchdog, probe_plugin);
      files.push_back(file);
    } catch (const Failure& failure) {
      if (!is_python_plugin(file) || (files.empty() && place + 1 == named.size())) throw;
      worker.left_out[file] = failure.what();
      worker.socket.send(PluginLeftOut{file, failure.what()});
    }
  }
  Catalog catalog;
  for (const Path& file : files) add_plugin(catalog, while_loading(file, worker.watchdog, open_any_plugin));
  return catalog;
}

}  // namespace

Catalog load_catalog(const std::vector<std::string>& named, Worker& worker) {
  if (!named.empty()) return load_named(named, worker);
  Catalog catalog;
  for (const Path& file : discover_plugins()) {
    try {
      while_loading(file, worker.watchdog, probe_plugin);
      add_plugin(catalog, while_loading(file, worker.watchdog, open_any_plugin));
    } catch (const Failure& failure) {
      worker.log.warn(fmt::format("{} Going on without {}.", failure.what(), printable(file.string())));
    }
  }
  return catalog;
}

}  // namespace collrun::runner
