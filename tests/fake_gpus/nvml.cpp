// NVML for GPUs that are all well, but for FAKE_HOT_GPU, which is throttled and has lost a link.
#include <cstring>

#include "fake_gpus/machine.hpp"

// NOLINTBEGIN(readability-*): the names are NVML's
namespace {

bool is_hot(const int* gpu) { return *gpu == collrun::fake::setting("HOT_GPU", -1); }

template <class Value>
int give(Value* place, std::type_identity_t<Value> value) {
  *place = value;
  return 0;
}

}  // namespace

extern "C" {
int nvmlInit_v2() { return collrun::fake::setting("NVML", 1) == 1 ? 0 : 9; }
int nvmlSystemGetDriverVersion(char* version, unsigned size) { return snprintf(version, size, "599.01") > 0 ? 0 : 1; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, const int** gpu) {
  static constexpr std::array gpus{0, 1, 2, 3, 4, 5, 6, 7};
  return give(gpu, &gpus.at(std::stoul(id + std::strlen("0000:"), nullptr, 16) - 0x10));
}
int nvmlDeviceGetMaxClockInfo(const int*, int clock, unsigned* megahertz) {
  return give(megahertz, clock == 1 ? 1980 : 2619);
}
int nvmlDeviceGetClockInfo(const int* gpu, int clock, unsigned* megahertz) {
  return is_hot(gpu) && clock == 1 ? give(megahertz, 990) : nvmlDeviceGetMaxClockInfo(gpu, clock, megahertz);
}
/// 1 says that it is idle.
int nvmlDeviceGetCurrentClocksThrottleReasons(const int* gpu, unsigned long long* bits) {
  return give(bits, is_hot(gpu) ? 0x24 : 1);
}
int nvmlDeviceGetCurrPcieLinkGeneration(const int*, unsigned* generation) { return give(generation, 5); }
int nvmlDeviceGetMaxPcieLinkGeneration(const int*, unsigned* generation) { return give(generation, 5); }
int nvmlDeviceGetCurrPcieLinkWidth(const int* gpu, unsigned* lanes) { return give(lanes, is_hot(gpu) ? 8 : 16); }
int nvmlDeviceGetMaxPcieLinkWidth(const int*, unsigned* lanes) { return give(lanes, 16); }
int nvmlDeviceGetNvLinkState(const int* gpu, unsigned link, int* is_active) {
  return link < 18 ? give(is_active, is_hot(gpu) && link == 4 ? 0 : 1) : 2;
}
}
// NOLINTEND(readability-*)
