// Each collective as the blocking call of MPI 3 that an application would make.
#pragma once

#include <collrun/plugin.hpp>

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "mpi_baseline/reduction.hpp"
#include "support/mpi_calls.hpp"

namespace collrun::mpi_baseline {

inline constexpr std::uint64_t max_count = std::numeric_limits<int>::max();

struct Rank {
  MPI_Comm communicator;
  int index;
  int count;
  /// Copies between the device's memory and itself or the host's, and returns when done.
  void (*copy)(void* to, const void* from, std::size_t bytes, void* stream);
  // Kept between calls, so that only the first of a size allocates.
  std::vector<int> layout = {};
  std::vector<std::byte> block = {};
};

/// Splits an elementwise collective into calls that an int can count. `part` gets (send, receive, count).
template <class Part>
void in_chunks(const collrun_call& call, const Part& part) {
  // Whatever fits stays one call. Chunks of a power of two keep the buffers' alignment.
  const std::uint64_t chunk = call.shape->count <= max_count ? max_count : std::uint64_t{1} << 30;
  for (std::uint64_t first = 0; first < call.shape->count; first += chunk) {
    const std::uint64_t offset = first * call.shape->element_bytes;
    part(static_cast<std::byte*>(call.send->local) + offset, static_cast<std::byte*>(call.receive->local) + offset,
         static_cast<int>(std::min(chunk, call.shape->count - first)));
  }
}

inline void allreduce(const collrun_call& call, Rank& rank) {
  in_chunks(call, [&](void* send, void* receive, int count) {
    support::check_mpi(MPI_Allreduce(send == receive ? MPI_IN_PLACE : send, receive, count, mpi_type(call.shape->type),
                                     mpi_op(call.shape->op), rank.communicator),
                       "MPI_Allreduce");
  });
}

inline void reduce(const collrun_call& call, Rank& rank) {
  const bool is_root = rank.index == call.shape->root;
  in_chunks(call, [&](void* send, void* receive, int count) {
    support::check_mpi(
        MPI_Reduce(is_root && send == receive ? MPI_IN_PLACE : send, is_root ? receive : nullptr, count,
                   mpi_type(call.shape->type), mpi_op(call.shape->op), call.shape->root, rank.communicator),
        "MPI_Reduce");
  });
}

inline void broadcast(const collrun_call& call, Rank& rank) {
  const bool is_root = rank.index == call.shape->root;
  const std::uint64_t width = call.shape->element_bytes;
  in_chunks(call, [&](void* send, void* receive, int count) {
    support::check_mpi(
        MPI_Bcast(is_root ? send : receive, count, mpi_type_of_width(width), call.shape->root, rank.communicator),
        "MPI_Bcast");
  });
  if (is_root && call.shape->in_place == 0) {
    rank.copy(call.receive->local, call.send->local, call.shape->count * width, call.stream);
  }
}

inline void sendrecv(const collrun_call& call, Rank& rank) {
  MPI_Datatype type = mpi_type_of_width(call.shape->element_bytes);
  const int next = (rank.index + 1) % rank.count;
  const int previous = (rank.index + rank.count - 1) % rank.count;
  in_chunks(call, [&](void* send, void* receive, int count) {
    support::check_mpi(MPI_Sendrecv(send, count, type, next, 0, receive, count, type, previous, 0, rank.communicator,
                                    MPI_STATUS_IGNORE),
                       "MPI_Sendrecv");
  });
}

inline void reducescatter(const collrun_call& call, Rank& rank) {
  // MPI_IN_PLACE would put the result at the start of the buffer, over input that must stay as it is.
  const bool in_place = call.shape->in_place != 0;
  const std::size_t bytes = call.shape->count * call.shape->element_bytes;
  if (in_place && rank.block.size() <= bytes) rank.block.resize(bytes + 1);
  support::check_mpi(MPI_Reduce_scatter_block(call.send->local, in_place ? rank.block.data() : call.receive->local,
                                              static_cast<int>(call.shape->count), mpi_type(call.shape->type),
                                              mpi_op(call.shape->op), rank.communicator),
                     "MPI_Reduce_scatter_block");
  if (in_place) rank.copy(call.receive->local, rank.block.data(), bytes, call.stream);
}

inline void allgather(const collrun_call& call, Rank& rank) {
  MPI_Datatype type = mpi_type_of_width(call.shape->element_bytes);
  const auto count = static_cast<int>(call.shape->count);
  support::check_mpi(MPI_Allgather(call.shape->in_place != 0 ? MPI_IN_PLACE : call.send->local, count, type,
                                   call.receive->local, count, type, rank.communicator),
                     "MPI_Allgather");
}

inline void gather(const collrun_call& call, Rank& rank) {
  MPI_Datatype type = mpi_type_of_width(call.shape->element_bytes);
  const auto count = static_cast<int>(call.shape->count);
  const bool stays = call.shape->in_place != 0 && rank.index == call.shape->root;
  support::check_mpi(MPI_Gather(stays ? MPI_IN_PLACE : call.send->local, count, type, call.receive->local, count, type,
                                call.shape->root, rank.communicator),
                     "MPI_Gather");
}

inline void scatter(const collrun_call& call, Rank& rank) {
  MPI_Datatype type = mpi_type_of_width(call.shape->element_bytes);
  const auto count = static_cast<int>(call.shape->count);
  const bool stays = call.shape->in_place != 0 && rank.index == call.shape->root;
  support::check_mpi(MPI_Scatter(call.send->local, count, type, stays ? MPI_IN_PLACE : call.receive->local, count, type,
                                 call.shape->root, rank.communicator),
                     "MPI_Scatter");
}

/// In each round, a rank swaps all the blocks that it has so far with the rank whose number differs in one bit.
inline void hypercube(const collrun_call& call, Rank& rank) {
  MPI_Datatype type = mpi_type_of_width(call.shape->element_bytes);
  const std::uint64_t bytes = call.shape->count * call.shape->element_bytes;
  const auto block = [&](int index) {
    return static_cast<std::byte*>(call.receive->local) + static_cast<std::uint64_t>(index) * bytes;
  };
  if (call.shape->in_place == 0) rank.copy(block(rank.index), call.send->local, bytes, call.stream);
  for (int held = 1; held < rank.count; held *= 2) {
    const int partner = rank.index ^ held;
    const int count = held * static_cast<int>(call.shape->count);
    support::check_mpi(
        MPI_Sendrecv(block(rank.index / held * held), count, type, partner, 0, block(partner / held * held), count,
                     type, partner, 0, rank.communicator, MPI_STATUS_IGNORE),
        "MPI_Sendrecv");
  }
}

inline void alltoall(const collrun_call& call, Rank& rank) {
  MPI_Datatype type = mpi_type_of_width(call.shape->element_bytes);
  const auto count = static_cast<int>(call.shape->count);
  support::check_mpi(MPI_Alltoall(call.send->local, count, type, call.receive->local, count, type, rank.communicator),
                     "MPI_Alltoall");
}

inline void alltoallv(const collrun_call& call, Rank& rank) {
  rank.layout.clear();
  for (const std::uint64_t* row :
       {call.send_counts, call.send_displacements, call.receive_counts, call.receive_displacements}) {
    for (int peer = 0; peer < rank.count; ++peer) {
      // Only gaps can lead here: they are not in the shape, whose totals have passed.
      if (row[peer] > max_count) {
        throw Error(COLLRUN_ERROR, "a displacement of " + std::to_string(row[peer]) +
                                       " elements does not fit MPI's int. Use smaller sizes or a wider type");
      }
      rank.layout.push_back(static_cast<int>(row[peer]));
    }
  }
  const auto row = [&](std::ptrdiff_t index) { return rank.layout.data() + index * rank.count; };
  MPI_Datatype type = mpi_type_of_width(call.shape->element_bytes);
  support::check_mpi(MPI_Alltoallv(call.send->local, row(0), row(1), type, call.receive->local, row(2), row(3), type,
                                   rank.communicator),
                     "MPI_Alltoallv");
}

struct Collective {
  const char* name;
  void (*run)(const collrun_call&, Rank&);
  bool reduces = false;
  bool in_place = false;
  bool chunked = false;  ///< If not, a whole buffer must have at most max_count elements.
};

inline constexpr std::array<Collective, 11> collectives{{
    {.name = COLLRUN_ALLREDUCE, .run = allreduce, .reduces = true, .in_place = true, .chunked = true},
    {.name = COLLRUN_REDUCE, .run = reduce, .reduces = true, .in_place = true, .chunked = true},
    {.name = COLLRUN_REDUCESCATTER, .run = reducescatter, .reduces = true, .in_place = true},
    {.name = COLLRUN_ALLTOALLV, .run = alltoallv},
    {.name = COLLRUN_ALLGATHER, .run = allgather, .in_place = true},
    {.name = COLLRUN_BROADCAST, .run = broadcast, .in_place = true, .chunked = true},
    {.name = COLLRUN_ALLTOALL, .run = alltoall},
    {.name = COLLRUN_SENDRECV, .run = sendrecv, .chunked = true},
    {.name = COLLRUN_GATHER, .run = gather, .in_place = true},
    {.name = COLLRUN_SCATTER, .run = scatter, .in_place = true},
    {.name = COLLRUN_HYPERCUBE, .run = hypercube, .in_place = true},
}};

}  // namespace collrun::mpi_baseline
