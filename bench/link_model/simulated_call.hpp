// One call on a fabric: each rank's scratch and buffers, and a thread for each rank that runs its blocks in turn.
#pragma once

#include <stdexcept>
#include <thread>
#include <vector>

#include "collrun/kernels/primitives/cpu_group.hpp"
#include "collrun/kernels/primitives/peers.hpp"
#include "collrun/kernels/primitives/spans.hpp"
#include "link_model/protocols.hpp"

namespace collrun::link_model {

class SimulatedCall {
 public:
  /// The blocks share out `shared_bytes`. A half of the area holds `slots` of a block's part for each rank.
  SimulatedCall(const Trial& trial, std::uint64_t shared_bytes, std::uint64_t slots)
      : ranks_(trial.ranks),
        count_(trial.bytes / sizeof(float)),
        block_bytes_(kernels::slice_length(shared_bytes, trial.blocks, kernels::line_bytes)),
        blocks_(static_cast<int>((shared_bytes + block_bytes_ - 1) / block_bytes_)),
        area_{static_cast<std::uint32_t>(whole_pages(blocks_ * sizeof(kernels::BlockState))),
              static_cast<std::uint32_t>(slots * ranks_ * block_bytes_)},
        send_offset_(whole_pages(area_.offset + std::uint64_t{area_.half_bytes} * 2 * blocks_)),
        receive_offset_(send_offset_ + whole_pages(trial.bytes)),
        fabric_(ranks_, receive_offset_ + trial.bytes, trial.guarded) {
    for (int rank = 0; rank < ranks_; ++rank) {
      float* const values = floats(rank, send_offset_);
      for (std::uint64_t index = 0; index < count_; ++index) values[index] = input(rank, index);
    }
  }

  [[nodiscard]] std::uint32_t block_bytes() const { return static_cast<std::uint32_t>(block_bytes_); }
  [[nodiscard]] kernels::Area area() const { return area_; }
  [[nodiscard]] kernels::PeerTable send(int viewer) const { return table(viewer, send_offset_); }
  [[nodiscard]] kernels::PeerTable receive(int viewer) const { return table(viewer, receive_offset_); }
  [[nodiscard]] std::vector<LinkBytes> links() const { return fabric_.links(); }

  /// `fill` gives a rank's arguments all but their `peers`. A block waits only for the blocks of its own index, so one
  /// thread can run them in turn.
  template <class Kernel>
  void run(const auto& fill) {
    on_each_rank([&](int rank) {
      typename Kernel::Args args{};
      args.peers = {
          .rank = rank, .ranks = ranks_, .own_scratch = fabric_.memory(rank, rank), .scratch = table(rank, 0)};
      fill(rank, args);
      kernels::ThreadBlock<CountingMemory> group{.block_count = blocks_};
      group.memory.fabric = &fabric_;
      group.memory.rank = rank;
      for (; group.block_index < blocks_; ++group.block_index) Kernel::run(group, args);
    });
  }

  /// On the first `receivers` ranks.
  void require_sums(int receivers) const {
    require(receivers, [&](int /*rank*/, std::uint64_t index) { return sum_at(index); });
  }

  void require_exchanged() const {
    const std::uint64_t pair = count_ / ranks_;
    require(ranks_, [&](int rank, std::uint64_t index) {
      return input(static_cast<int>(index / pair), rank * pair + index % pair);
    });
  }

  void require_gathered() const {
    const std::uint64_t share = count_ / ranks_;
    require(ranks_,
            [&](int /*rank*/, std::uint64_t index) { return input(static_cast<int>(index / share), index % share); });
  }

  /// Each rank has the sum of its own share, and nothing after it.
  void require_scattered() const {
    const std::uint64_t share = count_ / ranks_;
    require(ranks_, [&](int rank, std::uint64_t index) { return index < share ? sum_at(rank * share + index) : 0; });
  }

 private:
  [[nodiscard]] float sum_at(std::uint64_t index) const {
    const int sum_of_ranks = ranks_ * (ranks_ - 1) / 2;
    return input(0, index) * static_cast<float>(ranks_) + static_cast<float>(sum_of_ranks);
  }

  /// So that the guard tells the regions apart.
  static std::uint64_t whole_pages(std::uint64_t bytes) { return kernels::slice_length(bytes, 1, 4096); }
  static float input(int rank, std::uint64_t index) { return static_cast<float>(1 + rank + index % 251); }

  [[nodiscard]] float* floats(int rank, std::uint64_t offset) const {
    return reinterpret_cast<float*>(fabric_.memory(rank, rank) + offset);
  }

  [[nodiscard]] kernels::PeerTable table(int viewer, std::uint64_t offset) const {
    kernels::PeerTable pointers{};
    for (int owner = 0; owner < ranks_; ++owner) pointers.of[owner] = fabric_.memory(viewer, owner) + offset;
    return pointers;
  }

  void on_each_rank(const std::function<void(int)>& job) const {
    std::vector<std::jthread> threads;
    threads.reserve(ranks_);
    for (int rank = 0; rank < ranks_; ++rank) threads.emplace_back(job, rank);
  }

  void require(int receivers, const auto& expected) const {
    for (int rank = 0; rank < receivers; ++rank) {
      const float* const values = floats(rank, receive_offset_);
      for (std::uint64_t index = 0; index < count_; ++index) {
        if (values[index] != expected(rank, index)) throw std::logic_error("a counted kernel gave a wrong result");
      }
    }
  }

  int ranks_;
  std::uint64_t count_;
  std::uint64_t block_bytes_;
  int blocks_;
  kernels::Area area_;
  std::uint64_t send_offset_;
  std::uint64_t receive_offset_;
  Fabric fabric_;
};

}  // namespace collrun::link_model
