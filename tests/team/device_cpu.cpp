// Scripts on CPU threads. They run the GPU's loops, with a few lanes standing in for each scope.
#include <cstdlib>
#include <cstring>

#include "kernels/lanes.hpp"
#include "team/perform.hpp"

namespace collrun::kernels::team::testing::device {
namespace {

struct ScriptGroup : Scoped<ThreadBlock<PackedMemory>> {
  bool broken;
  bool whole() const { return !broken; }
};

std::uint32_t* abort_word() {
  static std::uint32_t word;
  return &word;
}

void run_script(const Script& script, std::chrono::milliseconds limit) {
  constexpr std::array lanes_of_scope{1, 2, 3, 4};
  const kernels::testing::Shape shape{script.ranks, script.groups, lanes_of_scope[static_cast<int>(script.scope)]};
  *abort_word() = 0;
  auto lanes = std::async(std::launch::async, [&] {
    kernels::testing::run_lanes(shape, [&](const kernels::testing::Lane& lane) {
      perform(ScriptGroup{{lane.group(), script.scope}, script.broken_scope}, script, lane.rank, lane.block.block());
    });
  });
  if (lanes.wait_until(std::chrono::system_clock::now() + limit) == std::future_status::timeout) {
    store_flag<false>(abort_word(), 1);
  }
}

}  // namespace

bool is_present() { return true; }
std::chrono::milliseconds time_limit() { return std::chrono::seconds(100); }

std::shared_ptr<std::byte> allocate(std::uint64_t bytes) {
  void* memory = nullptr;
  if (posix_memalign(&memory, 128, bytes) != 0) throw std::bad_alloc();
  return {static_cast<std::byte*>(std::memset(memory, 0, bytes)), std::free};
}

void copy(void* to, const void* from, std::uint64_t bytes) { std::memcpy(to, from, bytes); }

Watch watch() { return {.abort = abort_word()}; }

Launch capture(const Script& script) {
  return [script](std::chrono::milliseconds limit) { run_script(script, limit); };
}

}  // namespace collrun::kernels::team::testing::device
