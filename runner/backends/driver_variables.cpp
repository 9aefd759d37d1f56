#include "backends/driver_variables.hpp"

#include <algorithm>
#include <cstdlib>

#include "backends/backend.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "supervise/child.hpp"

namespace collrun::runner {

void choose_module_loading() {
  std::string mode = environment_value("COLLRUN_CUDA_MODULE_LOADING");
  if (mode.empty()) mode = "EAGER";
  if (mode != "EAGER" && mode != "LAZY") {
    fail(Exit::usage, "COLLRUN_CUDA_MODULE_LOADING is '{}'. Use EAGER or LAZY.", printable(mode));
  }
  setenv(module_loading_variable, mode.c_str(), 1);
}

void raise_connections_if_sharing(int threads, Worker& worker) {
  if (threads < 2) return;
  worker.watchdog.startup_step("counting the GPUs");
  // Counting starts the driver, so another process does it.
  Child counter([&] {
    std::string why_not;
    const std::shared_ptr<const Backend> cuda = make_cuda_backend(why_not);
    return cuda && threads > cuda->count ? 0 : 1;
  });
  if (!counter.ends_within(worker.watchdog.startup_seconds) || !counter.succeeded()) return;

  // The driver's default is 8 and its limit 32. Processes under MPS draw on one supply, so they take only what a few
  // streams for each rank need.
  constexpr int most = 32;
  const int needed = worker.launch.count == 1 ? most : std::clamp(4 * std::min(threads, most), 8, most);
  if (std::strtol(environment_value(connections_variable).c_str(), nullptr, 10) < needed) {
    setenv(connections_variable, std::to_string(needed).c_str(), 1);
  }
}

}  // namespace collrun::runner
