// An allreduce of float sums. nvcc compiles it for the GPU (launch.cu), and the host compiler for CPU threads
// (plugin.cpp), so it can be checked and debugged without a GPU. `Block` stands for what differs between the two.
// All threads of the grid call, on every rank. All ranks launch the same grid.
//
// Protocol: each block meets the blocks of its index on all ranks; sums its share of my slice of every rank's send
//   buffer, and stores it to every rank's receive buffer; and meets them again.
// Safe: after the first meeting every rank's kernel has started, so its input is ready and its output is free. Once all
//   my blocks have passed the second, no peer still uses my buffers. Flags are released and acquired at system scope,
//   which reaches other GPUs. Only one thread touches an element, so the two buffers may be the same.
#pragma once

#include <collrun/plugin.h>

#include <cstdint>

#ifdef __CUDACC__
#define DEVICE __device__
#else
#define DEVICE
#endif

namespace sliced {

constexpr int max_ranks = 16;
constexpr int gpu_threads = 512;

// One block's state, in scratch. Meetings are counted here, not on the host, since a graph replays the same arguments.
struct alignas(128) Flags {
  std::uint32_t sent[max_ranks];      // How often I have signalled each peer.
  std::uint32_t received[max_ranks];  // How often each peer has signalled me.
};

struct Arguments {
  int rank;
  int ranks;
  std::uint64_t count;
  bool aligned;  // Both buffers start on a multiple of 16 bytes.
  const std::uint32_t* abort_word;
  collrun_wait_record* wait_record;
  const float* send[max_ranks];
  float* receive[max_ranks];
  Flags* flags[max_ranks];  // On each rank, one for each block.
};

// What one load or store moves.
template <int Width>
struct alignas(Width * sizeof(float)) Pack {
  float values[Width];
};

// False if collrun gave up at a timeout. It then prints the record.
template <class Block>
DEVICE bool wait_for(const Arguments& arguments, const Flags& mine, int peer) {
  const std::uint32_t wanted = mine.sent[peer];
  for (std::uint32_t polls = 1;; ++polls) {
    const std::uint32_t seen = Block::load_acquire(&mine.received[peer]);
    if (static_cast<std::int32_t>(seen - wanted) >= 0) return true;  // The counts may wrap.
    if (polls % 1024 != 0) continue;                                 // The abort word is across the PCIe bus.
    if (Block::load_acquire(arguments.abort_word) != 0) {
      collrun_wait_record& record = *arguments.wait_record;
      record.block = Block::index();
      record.peer = peer;
      record.wanted = wanted;
      record.seen = seen;
      Block::store_release(&record.recorded, 1);
      return false;
    }
    Block::yield();
  }
}

template <class Block>
DEVICE bool meet(const Arguments& arguments) {
  Flags& mine = arguments.flags[arguments.rank][Block::index()];
  Block::sync_and(true);  // Puts the whole block's accesses before the signals.
  for (int peer = Block::thread(); peer < arguments.ranks; peer += Block::threads()) {
    Block::store_release(&arguments.flags[peer][Block::index()].received[arguments.rank], ++mine.sent[peer]);
  }
  bool met = true;
  for (int peer = Block::thread(); peer < arguments.ranks && met; peer += Block::threads()) {
    met = wait_for<Block>(arguments, mine, peer);
  }
  return Block::sync_and(met);
}

// Sums my slice of `packs` packs that start at element `first`. Always in rank order, so the bits depend on neither the
// rank nor the size.
template <class Block, int Width>
DEVICE void sum_slice(const Arguments& arguments, std::uint64_t first, std::uint64_t packs) {
  const std::uint64_t begin = packs * arguments.rank / arguments.ranks;
  const std::uint64_t end = packs * (arguments.rank + 1) / arguments.ranks;
  const int thread = Block::index() * Block::threads() + Block::thread();
  const int threads = Block::count() * Block::threads();
  for (std::uint64_t pack = begin + thread; pack < end; pack += threads) {
    const std::uint64_t at = first + pack * Width;
    Pack<Width> sum = *reinterpret_cast<const Pack<Width>*>(arguments.send[0] + at);
    for (int peer = 1; peer < arguments.ranks; ++peer) {
      const Pack<Width> input = *reinterpret_cast<const Pack<Width>*>(arguments.send[peer] + at);
      for (int lane = 0; lane < Width; ++lane) sum.values[lane] += input.values[lane];
    }
    for (int peer = 0; peer < arguments.ranks; ++peer) {
      *reinterpret_cast<Pack<Width>*>(arguments.receive[peer] + at) = sum;
    }
  }
}

// False after an abort.
template <class Block>
DEVICE bool allreduce(const Arguments& arguments) {
  if (!meet<Block>(arguments)) return false;
  const std::uint64_t packs = arguments.aligned ? arguments.count / 4 : 0;
  sum_slice<Block, 4>(arguments, 0, packs);
  sum_slice<Block, 1>(arguments, 4 * packs, arguments.count - 4 * packs);
  return meet<Block>(arguments);
}

// These two are in launch.cu, and throw collrun::Error.
void load_on_gpu();
void launch_on_gpu(const Arguments& arguments, int blocks, void* stream);

}  // namespace sliced
