// Plugins that are Python files. They need the runner to be a library in the user's interpreter: see cli/python.hpp.
// The package `collrun` there makes an ordinary plugin table of each file.
#pragma once

#include <pthread.h>

#include <filesystem>

#include "host/algorithm.hpp"
#include "supervise/worker.hpp"

namespace collrun::runner {

/// What sdk/python/collrun/hosting/interpreter.py gives the runner. Each takes the interpreter's lock, and each text
/// lasts for ever.
struct PythonHooks {
  /// Null if the file is unusable, and then `error` says why. From then on, the interpreter calls `excuse` while a
  /// thread compiles.
  const collrun_plugin* (*load)(const char* path, void (*excuse)(void* context, double seconds), void* context,
                                const char** error);
  /// Where the threads are that run a plugin's code.
  const char* (*stacks)();
  /// Raises an exception in that thread, if it runs Python code.
  void (*interrupt)(pthread_t thread);
};

/// Before any worker starts.
void set_python_hooks(const PythonHooks& hooks);
bool runs_in_python();

/// As open_plugin.
LoadedPlugin open_python_plugin(const std::filesystem::path& file, Watchdog& watchdog);

// These do nothing outside Python, and give up on an interpreter whose lock is never released.

/// Lines, each after a line break.
std::string python_stacks();
void interrupt_python_thread(pthread_t thread);

}  // namespace collrun::runner
