#include <algorithm>
#include <span>

#include "backends/cuda/checker_kernels.hpp"
#include "backends/cuda/parts.hpp"
#include "backends/cuda/tabled_span.hpp"
#include "peer_group/cuda/handles.hpp"
#include "supervise/launch.hpp"

namespace collrun::runner {
namespace {

class CudaChecker final : public BufferChecker {
 public:
  explicit CudaChecker(Device& device)
      : device_(device),
        memory_(device.allocate(sizeof(LockedTally), COLLRUN_MEMORY_PLAIN)),
        tables_(device.allocate(SpanBatch::capacity * span_table_bytes, COLLRUN_MEMORY_PLAIN)) {
    load_checker_kernels();
    check_cuda(cudaGetLastError(), "loading the kernels that fill and check buffers");
    device_.zero(memory_.get(), sizeof(LockedTally));
  }

  void fill(const Pattern& pattern, std::span<const Span> spans) override {
    for_each_batch(pattern, spans,
                   [&](const SpanBatch& batch, std::uint32_t blocks) { launch_fill(batch, blocks, device_.stream()); });
  }

  void fill_behind_next_launch(const Pattern& pattern, std::span<const Span> spans) override {
    // The next launch starts only once all these blocks are resident.
    constexpr std::uint32_t resident_blocks = 4;
    for_each_batch(pattern, spans, [&](const SpanBatch& batch, std::uint32_t blocks) {
      launch_slow_fill(batch, std::min(blocks, resident_blocks), device_.stream());
    });
  }

  void compare(const Pattern& pattern, std::span<const Span> spans, std::uint64_t call_number) override {
    for_each_batch(pattern, spans, [&](const SpanBatch& batch, std::uint32_t blocks) {
      launch_compare(batch, blocks, call_number, static_cast<LockedTally*>(memory_.get()), device_.stream());
    });
  }

  Tally take_tally() override {
    LockedTally copy;
    device_.transfer(&copy, memory_.get(), sizeof copy);
    if (copy.tally.wrong != 0) device_.zero(memory_.get(), sizeof copy);
    return copy.tally;
  }

 private:
  template <class Launch>
  void for_each_batch(const Pattern& pattern, std::span<const Span> spans, const Launch& launch) {
    constexpr std::uint64_t values_per_block = std::uint64_t{4} * checker_threads;
    constexpr std::uint64_t max_blocks = 512;
    // From here, computing every value takes far longer than the launch that tabulates them.
    constexpr std::uint64_t tabled_from = std::uint64_t{1} << 20U;
    for (std::size_t done = 0; done < spans.size();) {
      SpanBatch batch{.pattern = pattern};
      std::uint64_t longest = 0;
      bool has_copy = false;
      for (; done < spans.size() && batch.count < SpanBatch::capacity; ++done) {
        batch.spans[batch.count++] = spans[done];
        longest = std::max(longest, spans[done].count);
        has_copy = has_copy || spans[done].content == Content::copy;
      }
      if (longest >= tabled_from && !has_copy) {
        batch.tables = static_cast<std::byte*>(tables_.get());
        launch_tabulate(batch, device_.stream());
      }
      launch(batch, static_cast<std::uint32_t>(std::min(longest / values_per_block + 1, max_blocks)));
      check_cuda(cudaGetLastError(), "launching the kernel that fills or checks a buffer");
    }
  }

  Device& device_;
  Memory memory_;
  Memory tables_;
};

}  // namespace

std::unique_ptr<BufferChecker> make_cuda_checker(Device& device) { return std::make_unique<CudaChecker>(device); }

}  // namespace collrun::runner
