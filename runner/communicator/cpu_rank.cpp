#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstring>

#include "base/text.hpp"
#include "communicator/rank_device.hpp"

namespace collrun::runner {
namespace {

class CpuRank final : public RankDevice {
 public:
  [[nodiscard]] DeviceFacts facts() const override { return {}; }
  [[nodiscard]] StopWords& words() override { return words_; }
  void use(const std::function<void()>& action) override { action(); }

  bool connect(Processes& processes, bool /*try_multicast*/) override {
    processes_ = &processes;
    return false;
  }

  MappedBlock allocate(std::uint64_t bytes) override {
    if (std::shared_ptr<SharedSegment> segment = processes_->share(bytes))
      return {segment, {segment->parts.begin(), segment->parts.end()}};
    void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
      fail(Exit::error, "cannot allocate {}: {}.", rounded_size(static_cast<double>(bytes)), std::strerror(errno));
    return {{pages, [bytes](void* start) { munmap(start, bytes); }}, {pages}};
  }

  [[nodiscard]] void* own_stream() const override { return nullptr; }
  [[nodiscard]] std::uint64_t capture_of(void* /*stream*/) const override { return 0; }
  void order(void* /*earlier*/, void* /*later*/) override {}
  void copy(void* to, const void* from, std::uint64_t bytes, void* /*stream*/) override {
    std::memcpy(to, from, bytes);
  }

  void guard(const CallOutputs& outputs, void* /*stream*/, bool /*is_captured*/) override {
    if (std::atomic_ref(words_.failed).load() == 0) return;
    for (std::uint32_t output = 0; output < outputs.count; ++output)
      std::memset(outputs.starts[output], 0xff, outputs.bytes[output]);
  }

  void drain() override {}

 private:
  Processes* processes_ = nullptr;
  StopWords words_;
};

}  // namespace

std::unique_ptr<RankDevice> open_cpu_rank() { return std::make_unique<CpuRank>(); }

}  // namespace collrun::runner
