#include "ranks/own_memory.hpp"

#include "host/own_block.hpp"

namespace collrun::runner {
namespace {

class RankBlock final : private Bootstrap, private ScratchAllocator {
 public:
  RankBlock(const Algorithm& algorithm, Rank& rank, std::uint64_t bytes, Log& log)
      : rank_(rank), own_(algorithm, rank.team, bytes, {*this, *this, log}) {}

  OwnBlock& own() { return own_; }

 private:
  void barrier() override { rank_.barrier(); }
  void all_gather(const void* mine, void* all, std::size_t bytes) override {
    rank_.threads->all_gather(rank_.thread, mine, all, bytes);
  }
  const collrun_allocation& allocate_scratch(std::uint64_t /*bytes*/) override {
    fail(Exit::error, "an allocator gets no scratch. Ask for it in create.");
  }

  Rank& rank_;
  OwnBlock own_;
};

}  // namespace

std::unique_ptr<Allocation> allocate_through_plugin(const Algorithm& algorithm, Rank& rank, std::uint64_t bytes,
                                                    Log& log) {
  const auto made = std::make_shared<RankBlock>(algorithm, rank, bytes, log);
  const collrun_block& block = made->own().block();
  Memory memory(block.local, [made](void* /*local*/) { made->own().release(); });
  return std::make_unique<Allocation>(std::move(memory), bytes, COLLRUN_MEMORY_SYMMETRIC, made->own().peers(),
                                      block.multicast);
}

}  // namespace collrun::runner
