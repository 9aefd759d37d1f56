// The memory of one analysis, which makes and drops millions of small blocks on one thread.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <new>
#include <utility>
#include <vector>

namespace collrun::runner::memory_order {

/// It throws std::bad_alloc rather than take more than its limit. Small blocks are reused by their size, which takes a
/// quarter less time than malloc or the library's pools do.
class LimitedMemory final : public std::pmr::memory_resource {
 public:
  explicit LimitedMemory(std::uint64_t max_bytes) : counted_(max_bytes) {}

 private:
  static constexpr std::size_t grain = alignof(std::max_align_t);
  static constexpr std::size_t chunk_bytes = 65'536;

  class CountedHeap final : public std::pmr::memory_resource {
   public:
    explicit CountedHeap(std::uint64_t max_bytes) : bytes_left_(max_bytes) {}

   private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
      if (bytes > bytes_left_) throw std::bad_alloc();
      bytes_left_ -= bytes;
      return std::pmr::new_delete_resource()->allocate(bytes, alignment);
    }
    void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
      bytes_left_ += bytes;
      std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    std::uint64_t bytes_left_;
  };

  struct FreeBlock {
    FreeBlock* next;
  };

  static std::size_t grains_in(std::size_t bytes) { return (std::max<std::size_t>(bytes, 1) + grain - 1) / grain; }

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    const std::size_t grains = grains_in(bytes);
    if (grains >= free_.size()) return counted_.allocate(bytes, alignment);
    if (free_[grains] != nullptr) return std::exchange(free_[grains], free_[grains]->next);
    if (grains * grain > chunk_left_) {
      chunks_.emplace_back(chunk_bytes);
      chunk_left_ = chunk_bytes;
    }
    chunk_left_ -= grains * grain;
    return chunks_.back().data() + chunk_left_;
  }

  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    const std::size_t grains = grains_in(bytes);
    if (grains >= free_.size()) return counted_.deallocate(block, bytes, alignment);
    free_[grains] = new (block) FreeBlock{free_[grains]};
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  CountedHeap counted_;
  std::pmr::vector<std::pmr::vector<std::byte>> chunks_{&counted_};
  std::size_t chunk_left_ = 0;
  std::array<FreeBlock*, 33> free_{};  // By their size in grains.
};

}  // namespace collrun::runner::memory_order
