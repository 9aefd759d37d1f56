#include "supervise/python_plugins.hpp"

#include <unistd.h>

#include <future>
#include <thread>

#include "base/text.hpp"
#include "host/plugin_library.hpp"

namespace collrun::runner {
namespace {

PythonHooks python_hooks{};  // A process has one interpreter.

/// Empty if it takes longer than a moment.
std::string ask_interpreter(std::function<std::string()> question) {
  if (!runs_in_python()) return {};
  std::packaged_task<std::string()> task(std::move(question));
  std::future<std::string> answer = task.get_future();
  std::thread(std::move(task)).detach();
  return answer.wait_for(std::chrono::milliseconds(700)) == std::future_status::ready ? answer.get() : "";
}

}  // namespace

void set_python_hooks(const PythonHooks& hooks) { python_hooks = hooks; }

bool runs_in_python() { return python_hooks.load != nullptr; }

LoadedPlugin open_python_plugin(const std::filesystem::path& file, Watchdog& watchdog) {
  if (!runs_in_python()) fail(Exit::error, "a Python file must be named by --plugin, with its .py.");
  const auto excuse = [](void* context, double seconds) {
    static_cast<Watchdog*>(context)->excuse(-getpid(), seconds);
  };
  const char* error = "";
  const collrun_plugin* const table = python_hooks.load(file.c_str(), excuse, &watchdog, &error);
  if (table == nullptr) throw Failure(Exit::error, printable_lines(error));
  return read_table(table, file);
}

std::string python_stacks() {
  return ask_interpreter([] { return printable_lines(whole_text(python_hooks.stacks())); });
}

void interrupt_python_thread(pthread_t thread) {
  ask_interpreter([thread] {
    python_hooks.interrupt(thread);
    return std::string();
  });
}

}  // namespace collrun::runner
