// One call's traffic on a wire whose data needs no fence and no signal, for one block. All lanes of the block make the
// same calls.
//
// Protocol: the call's epoch is the block's last one plus 1, and its parity picks a half of the area. Senders store
//   units, each as a pair of words, in slots of the receiver's half, and the receiver polls its own memory. In every
//   call a block receives from every rank: where there is no data, unit 0 travels as a token. A rank's words to itself
//   take the same way, which keeps special cases out of the polling loop.
// Safe: a peer next writes this half in epoch e + 2. Before that it needs my word of e + 1, which I send only after all
//   my lanes have left e. Peers never touch a caller's buffers, so those may be any memory.
//
// A wire is FlaggedWire (flagged_exchange.hpp) or SentinelWire (sentinel.hpp). It has a Unit, and an epoch of its own
// for each block. It can `send` a unit, `await` one, `receive` a batch, and `clear` a slot that was received. If its
// slots hold the epoch, each block clears its halves between two barriers after epoch 2^32 - 1, so that no old one can
// match.
#pragma once

#include "collrun/kernels/primitives/pair.hpp"
#include "collrun/kernels/primitives/part.hpp"
#include "collrun/kernels/primitives/peers.hpp"

namespace collrun::kernels {
inline namespace COLLRUN_TARGET {

/// Whether a CPU's ranks outnumber its processors. A receiver that follows its sender would then sleep every few units,
/// so it should first wait for the last.
COLLRUN_DEVICE bool waits_for_last_unit(const Watch& watch) { return !on_gpu && watch.spins <= spins_for(2, 1); }

/// Of a lane that takes the units at `first`, `first + stride` and so on, below `bytes`. `first` if it has none.
COLLRUN_DEVICE std::uint32_t last_unit(std::uint32_t first, std::uint32_t stride, std::uint32_t bytes) {
  return first < bytes ? first + (bytes - 1 - first) / stride * stride : first;
}

/// A bit for each rank of the batch that starts at `first`.
template <int batch>
COLLRUN_DEVICE std::uint32_t batch_mask(int first, int ranks) {
  return (1U << smaller(batch, ranks - first)) - 1;
}

/// `known_ranks` is the number of ranks, or 0 if that is known only at run time. A slot has a pair for each unit of
/// block_bytes, and each `round` of the call takes a slot for every sender. Constructing it touches no memory.
template <class Wire, Group G, int known_ranks = 0>
class Exchange {
 public:
  using Unit = typename Wire::Unit;

  COLLRUN_DEVICE Exchange(const G& group, const Peers& peers, const Area& area, std::uint32_t block_bytes,
                          const Wire& wire = {})
      : group_(group),
        wire_(wire),
        peers_(peers),
        area_(area),
        last_epoch_(materialised(Wire::last_epoch(reinterpret_cast<BlockState*>(peers.own_scratch)[group.block()]))),
        first_half_(materialised(half_offset(group, area, 0))),
        block_bytes_(block_bytes),
        first_unit_(materialised(group.lane() * unit_size)),
        unit_stride_(materialised(group.lanes() * unit_size)) {}

  /// Calls action(at) for this lane's units of a part of `bytes`, and for unit 0 in any case.
  COLLRUN_DEVICE void for_my_units(std::uint32_t bytes, const auto& action) const {
    COLLRUN_NO_UNROLL
    for (std::uint32_t at = first_unit_; travels(at, bytes) && alive_; at += unit_stride_) action(at);
  }

  COLLRUN_DEVICE void send(int rank, int round, std::uint32_t at, Unit unit) const {
    const std::uint32_t now = epoch();
    send_to(rank, offset(now, round, peers_.rank, at), unit, now);
  }

  COLLRUN_DEVICE void broadcast(int round, std::uint32_t at, Unit unit) const {
    const std::uint32_t now = epoch();
    const std::uint32_t place = offset(now, round, peers_.rank, at);
    for_batches([&](int first) {
      if constexpr (Wire::has_epoch_in_slots) {
        COLLRUN_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (first + i < ranks()) send_to(first + i, place, unit, now);
        }
      } else {
        wire_.template send_to_each<batch>(
            group_, [&](int i) { return peers_.scratch.of[first + i]; }, batch_mask<batch>(first, ranks()), place,
            unit);
      }
    });
  }

  /// Broadcasts `bytes` of aligned units, with several loads in flight.
  COLLRUN_DEVICE void broadcast_packs(int round, const std::byte* data, std::uint32_t bytes) const {
    COLLRUN_NO_UNROLL
    for (std::uint32_t at = first_unit_; at < bytes; at += depth * unit_stride_) {
      Unit units[depth];
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d)
        units[d] = load_pack_if(at + d * unit_stride_ < bytes, data + (at + d * unit_stride_));
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (at + d * unit_stride_ < bytes) broadcast(round, at + d * unit_stride_, units[d]);
      }
    }
  }

  /// The round's slots, one sender's after another, for a caller that receives and clears them by itself.
  [[nodiscard]] COLLRUN_DEVICE WordPair* slots(int round) const { return pair_at(epoch(), round, 0, 0); }

  /// Goes before receiving bytes_from(rank) from each rank.
  COLLRUN_DEVICE void await_last_units(int round, const auto& bytes_from) {
    if (!waits_for_last_unit(peers_.watch)) return;
    for (int rank = 0; rank < ranks() && alive_; ++rank) {
      const std::uint32_t last = last_unit(first_unit_, unit_stride_, bytes_from(rank));
      if (last == first_unit_) continue;
      alive_ = Wire::await(group_, peers_.watch, {pair_at(epoch(), round, rank, last), rank}, epoch());
    }
  }

  /// Sends part_for(rank) to each rank. None is longer than `longest`.
  COLLRUN_DEVICE void scatter(int round, std::uint32_t longest, const auto& part_for) const {
    for_my_units(longest, [&](std::uint32_t at) {
      for_batches([&](int first) {
        Unit units[batch]{};
        COLLRUN_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (first + i < ranks()) units[i] = part_for(first + i).load_unit(at);
        }
        const std::uint32_t now = epoch();
        const std::uint32_t place = offset(now, round, peers_.rank, at);
        COLLRUN_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (first + i < ranks() && travels(at, part_for(first + i).bytes)) send_to(first + i, place, units[i], now);
        }
      });
    });
  }

  /// Receives part_for(rank) from each rank. None is longer than `longest`.
  COLLRUN_DEVICE void gather(int round, std::uint32_t longest, const auto& part_for) {
    await_last_units(round, [&](int rank) { return part_for(rank).bytes; });
    for_my_units(longest, [&](std::uint32_t at) {
      for_batches([&](int first) {
        Unit units[batch];
        receive(round, first, at, units, [&](int rank) { return travels(at, part_for(rank).bytes); });
        COLLRUN_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (first + i < ranks()) part_for(first + i).store_unit(at, units[i]);
        }
      });
      clear(round, at, [&](int rank) { return travels(at, part_for(rank).bytes); });
    });
  }

  /// Sends a part to one rank. Any of the block's lanes may be the workers.
  COLLRUN_DEVICE void send_part(int rank, int round, Workers workers, const auto& part) const {
    const std::uint32_t stride = workers.count * unit_size;
    COLLRUN_NO_UNROLL
    for (std::uint32_t at = workers.index * unit_size; travels(at, part.bytes); at += depth * stride) {
      Unit units[depth];
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) units[d] = part.load_unit(at + d * stride);
      const std::uint32_t now = epoch();
      const std::uint32_t place = offset(now, round, peers_.rank, at);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (d == 0 || at + d * stride < part.bytes) send_to(rank, place + expansion * d * stride, units[d], now);
      }
    }
  }

  COLLRUN_DEVICE void receive_part(int rank, int round, Workers workers, const auto& part) {
    if (waits_for_last_unit(peers_.watch) && part.bytes != 0 && alive_) {
      const std::uint32_t last = (part.bytes - 1) / unit_size * unit_size;
      if (last / unit_size % workers.count == workers.index) {
        alive_ = Wire::await(group_, peers_.watch, {pair_at(epoch(), round, rank, last), rank}, epoch());
      }
    }
    const std::uint32_t stride = workers.count * unit_size;
    COLLRUN_NO_UNROLL
    for (std::uint32_t at = workers.index * unit_size; travels(at, part.bytes) && alive_; at += depth * stride) {
      const std::uint32_t now = epoch();
      auto* const pairs = pair_at(now, round, rank, at);
      const auto awaited = [&](int d) {
        return Awaited{pairs + static_cast<std::uint32_t>(d * workers.count), rank,
                       d == 0 || at + d * stride < part.bytes};
      };
      Unit units[depth];
      alive_ = wire_.receive(group_, peers_, awaited, now, units);
      COLLRUN_UNROLL
      for (int d = 0; d < depth; ++d) {
        part.store_unit(at + d * stride, units[d]);
        if (awaited(d).wanted) Wire::clear(awaited(d).pair);
      }
    }
  }

  /// False after an abort.
  [[nodiscard]] COLLRUN_DEVICE bool receive_unit(int rank, int round, std::uint32_t at, Unit& unit) {
    Unit units[1];
    receive(round, rank, at, units, [](int /*rank*/) { return true; });
    unit = units[0];
    Wire::clear(pair_at(epoch(), round, rank, at));
    return alive_;
  }

  /// Receives a part of `bytes` from every rank, and calls action(at, unit) with each of this lane's folded units.
  template <Operator Op>
  COLLRUN_DEVICE void fold_my_units(const Op& op, int round, std::uint32_t bytes, const auto& action) {
    await_last_units(round, [&](int /*rank*/) { return bytes; });
    for_my_units(bytes, [&](std::uint32_t at) {
      action(at, fold(op, round, at));
      clear(round, at, [](int /*rank*/) { return true; });
    });
  }

  /// Sends a token to every rank but `exception`, which must get data instead.
  COLLRUN_DEVICE void send_tokens(int round, int exception) const {
    COLLRUN_NO_UNROLL
    for (int rank = group_.lanes() - 1 - group_.lane(); rank < ranks(); rank += group_.lanes()) {
      if (rank != exception) send(rank, round, 0, {});
    }
  }

  COLLRUN_DEVICE void receive_tokens(int round) {
    COLLRUN_NO_UNROLL
    for (int rank = group_.lane(); rank < ranks(); rank += group_.lanes()) {
      Unit token;
      if (!receive_unit(rank, round, 0, token)) return;
    }
  }

  /// Ends the call. False, in all lanes, after an abort.
  [[nodiscard]] COLLRUN_DEVICE bool finish() {
    const std::uint32_t now = epoch();
    if (!group_.sync_and(alive_)) return false;
    const bool wraps = Wire::has_epoch_in_slots && now + 1 == 0;
    if (first_unit_ == 0) *last_epoch_ = make_word(wraps ? 0 : now);
    if constexpr (!on_gpu) {
      claim_next_slots(group_, peers_, area_, now, {expansion * peers_.rank * block_bytes_, expansion * block_bytes_});
    }
    if (!wraps) return true;
    auto barrier = block_barrier(group_, peers_);
    if (!barrier.sync()) return false;
    auto* const words = reinterpret_cast<Word*>(peers_.own_scratch + first_half_);
    COLLRUN_NO_UNROLL
    for (std::uint32_t i = group_.lane(); i < area_.half_bytes / sizeof(Word) * 2; i += group_.lanes()) {
      post_word<false>(&words[i], Word{});
    }
    return barrier.sync();
  }

 private:
  static constexpr std::uint32_t unit_size = sizeof(Unit);
  static constexpr std::uint32_t expansion = sizeof(WordPair) / unit_size;
  static constexpr int batch = known_ranks != 0 ? known_ranks : MemoryOf<G>::uses_packs ? 8 : 1;
  static constexpr int depth = MemoryOf<G>::uses_packs ? 4 : 1;

  static COLLRUN_DEVICE bool travels(std::uint32_t at, std::uint32_t bytes) { return at < bytes || at == 0; }

  COLLRUN_DEVICE int ranks() const { return known_ranks != 0 ? known_ranks : peers_.ranks; }

  COLLRUN_DEVICE void for_batches(const auto& action) const {
    COLLRUN_NO_UNROLL
    for (int first = 0; first < ranks(); first += batch) action(first);
  }

  /// The epoch is loaded at each use. One load at the start would hold back the loads of the input until it completed.
  COLLRUN_DEVICE std::uint32_t epoch() const { return number_of(*last_epoch_) + 1; }

  COLLRUN_DEVICE std::uint32_t offset(std::uint32_t now, int round, int sender, std::uint32_t at) const {
    return first_half_ + now % 2 * area_.half_bytes + expansion * ((round * ranks() + sender) * block_bytes_ + at);
  }

  COLLRUN_DEVICE void send_to(int rank, std::uint32_t place, Unit unit, std::uint32_t now) const {
    wire_.send(group_, peers_.scratch.of[rank], place, unit, now);
  }

  COLLRUN_DEVICE WordPair* pair_at(std::uint32_t now, int round, int sender, std::uint32_t at) const {
    return reinterpret_cast<WordPair*>(peers_.own_scratch + offset(now, round, sender, at));
  }

  /// After the units have been passed on, which is more urgent.
  COLLRUN_DEVICE void clear(int round, std::uint32_t at, const auto& sends) const {
    if constexpr (!Wire::has_epoch_in_slots) {
      WordPair* const pairs = pair_at(epoch(), round, 0, at);
      for_batches([&](int first) {
        COLLRUN_UNROLL
        for (int i = 0; i < batch; ++i) {
          const int rank = first + i;
          if (rank < ranks() && sends(rank))
            Wire::clear(pairs + static_cast<std::uint32_t>(rank * (block_bytes_ / unit_size)));
        }
      });
    }
  }

  /// Receives one unit from every rank, and folds them in rank order.
  template <Operator Op>
  COLLRUN_DEVICE Unit fold(const Op& op, int round, std::uint32_t at) {
    PackFold<Op, unit_size> partial;
    partial.start(op);
    for_batches([&](int first) {
      Unit units[batch];
      receive(round, first, at, units, [](int /*rank*/) { return true; });
      COLLRUN_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i < ranks()) partial.add(step_of(op, first + i), units[i]);
      }
    });
    return partial.finish(op);
  }

  template <int count>
  COLLRUN_DEVICE void receive(int round, int first, std::uint32_t at, Unit (&units)[count], const auto& sends) {
    const std::uint32_t now = epoch();
    auto* const pairs = pair_at(now, round, first, at);
    const std::uint32_t stride = block_bytes_ / unit_size;
    std::uint32_t wanted = 0;
    COLLRUN_UNROLL
    for (int i = 0; i < count; ++i) {
      if (first + i < ranks() && sends(first + i)) wanted |= 1U << i;
    }
    const auto awaited = [=](int i) {
      return Awaited{pairs + static_cast<std::uint32_t>(i * stride), first + i, (wanted >> i & 1) != 0};
    };
    if (!wire_.receive(group_, peers_, awaited, now, units)) alive_ = false;
  }

  G group_;
  Wire wire_;
  const Peers& peers_;
  Area area_;
  Word* last_epoch_;
  std::uint32_t first_half_;
  std::uint32_t block_bytes_;
  std::uint32_t first_unit_;
  std::uint32_t unit_stride_;
  bool alive_ = true;
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels
