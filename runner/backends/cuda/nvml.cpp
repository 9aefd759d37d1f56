// The driver's version and a GPU's clocks, throttling and links, from NVIDIA's management library.
// It comes with the driver and its header does not, so the few calls are declared here.
#include <dlfcn.h>

#include <fstream>

#include "backends/cuda/parts.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

using NvmlDevice = void*;

/// Whether the function is there, and has worked.
template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

bool has_nvml() {
  static const bool has_started = call_nvml("nvmlInit_v2");
  return has_started;
}

/// "1410 of 1980", or empty if either cannot be read.
template <class... Which>
std::string present_of_most(const char* present_call, const char* most_call, NvmlDevice gpu, Which... which) {
  unsigned present = 0;
  unsigned most = 0;
  const bool is_known = call_nvml(present_call, gpu, which..., &present) && call_nvml(most_call, gpu, which..., &most);
  return is_known ? fmt::format("{} of {}", present, most) : "";
}

/// Empty for a GPU without any.
std::string active_nvlinks(NvmlDevice gpu) {
  constexpr unsigned most_links = 36;
  int links = 0;
  int active = 0;
  for (unsigned link = 0; link < most_links; ++link) {
    int is_active = 0;
    links += call_nvml("nvmlDeviceGetNvLinkState", gpu, link, &is_active) ? 1 : 0;
    active += is_active;
  }
  return links > 0 ? fmt::format("{} of {}", active, links) : "";
}

struct ThrottleReason {
  unsigned long long bit;  // NOLINT(google-runtime-int)
  const char* name;
  bool is_fault;
};

constexpr auto throttle_reasons = std::to_array<ThrottleReason>({{0x2, "a clock setting", false},
                                                                 {0x4, "the power cap", false},
                                                                 {0x8, "hardware slowdown", true},
                                                                 {0x10, "sync boost", false},
                                                                 {0x20, "temperature", true},
                                                                 {0x40, "overheating", true},
                                                                 {0x80, "the power brake", true},
                                                                 {0x200, "the board's limit", false},
                                                                 {0x400, "the reliability limit", false}});

}  // namespace

std::string nvidia_driver_version() {
  std::array<char, 96> version{};
  if (has_nvml() && call_nvml("nvmlSystemGetDriverVersion", version.data(), static_cast<unsigned>(version.size()))) {
    return version.data();
  }
  std::string of_kernel;
  std::ifstream("/sys/module/nvidia/version") >> of_kernel;
  return of_kernel;
}

GpuState read_gpu_state(const DeviceFacts& device) {
  NvmlDevice gpu = nullptr;
  const std::string bus_id = std::string(device.pci_id.data()) + ".0";
  if (!has_nvml() || !call_nvml("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &gpu)) return {};
  std::vector<std::string> parts;
  const auto add = [&](const char* what, const std::string& value, const char* unit = "") {
    if (!value.empty()) parts.push_back(fmt::format("{} {}{}", what, value, unit));
  };
  constexpr int sm_clock = 1;
  constexpr int memory_clock = 2;
  add("SM clock", present_of_most("nvmlDeviceGetClockInfo", "nvmlDeviceGetMaxClockInfo", gpu, sm_clock), " MHz");
  add("memory clock", present_of_most("nvmlDeviceGetClockInfo", "nvmlDeviceGetMaxClockInfo", gpu, memory_clock),
      " MHz");
  std::vector<std::string> faults;
  if (decltype(ThrottleReason::bit) bits = 0; call_nvml("nvmlDeviceGetCurrentClocksThrottleReasons", gpu, &bits)) {
    std::vector<std::string> reasons;
    for (const ThrottleReason& reason : throttle_reasons) {
      if ((bits & reason.bit) == 0) continue;
      reasons.emplace_back(reason.name);
      if (reason.is_fault) faults.emplace_back(reason.name);
    }
    parts.push_back(reasons.empty() ? "not throttled" : "throttled by " + join(reasons, ", "));
  }
  add("PCIe generation",
      present_of_most("nvmlDeviceGetCurrPcieLinkGeneration", "nvmlDeviceGetMaxPcieLinkGeneration", gpu));
  add("PCIe lanes", present_of_most("nvmlDeviceGetCurrPcieLinkWidth", "nvmlDeviceGetMaxPcieLinkWidth", gpu));
  add("active NVLinks", active_nvlinks(gpu));
  return {join(parts, "; "), join(faults, ", ")};
}

}  // namespace collrun::runner
