// The launches of checker_kernels.cu. No kernel waits for another rank, so all may run beside a collective.
#pragma once

#include "verify/span.hpp"

namespace collrun::runner {

/// What one launch works on.
struct SpanBatch {
  static constexpr std::uint32_t capacity = 16;

  Pattern pattern;
  Span spans[capacity];  // A plain array, for the GPU.
  std::uint32_t count = 0;
  /// Null, or device memory of `capacity` tables, which launch_tabulate fills.
  std::byte* tables = nullptr;
};

/// In device memory, zero to begin with.
struct LockedTally {
  Tally tally;
  std::uint32_t lock = 0;
};

/// Loading a kernel at its first launch may wait for running kernels, so do this while none waits.
void load_checker_kernels();

/// Goes before the other launches of a batch that has tables.
void launch_tabulate(const SpanBatch& batch, void* stream);
void launch_fill(const SpanBatch& batch, std::uint32_t blocks_per_span, void* stream);
/// Admits the stream's next kernel, if that is a dependent launch, and fills 100 us later.
void launch_slow_fill(const SpanBatch& batch, std::uint32_t blocks_per_span, void* stream);
void launch_compare(const SpanBatch& batch, std::uint32_t blocks_per_span, std::uint64_t call_number,
                    LockedTally* tally, void* stream);

inline constexpr std::uint32_t checker_threads = 256;

}  // namespace collrun::runner
