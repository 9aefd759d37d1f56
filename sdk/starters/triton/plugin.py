"""An allreduce in Triton. All ranks launch the same grid.

Protocol: each block meets the blocks of its index on all ranks; sums its share of this rank's slice of every rank's
  input, and stores it to every rank's output; and meets them again.
Safe: after the first meeting every rank's kernel has started, so its input is ready and its output is free. Once all of
  a rank's blocks have passed the second, no peer still uses its buffers. Flags are released and acquired at system
  scope, which reaches other GPUs. Only one thread touches an element, so the two buffers may be the same.
"""

import torch  # noqa: F401  Triton launches on PyTorch's current stream, which collrun sets once PyTorch is imported.
import triton
import triton.language as tl

import collrun

MAX_RANKS = tl.constexpr(16)
# A block's flags: how often each peer has signalled it, and then how often it has met them. Meetings are counted here,
# not on the host, since a graph replays the same arguments.
BLOCK_FLAGS = tl.constexpr(32)
PACK = tl.constexpr(8)
TILE = tl.constexpr(4096)


@triton.jit
def meet(flag_table: tl.tensor, abort_word: tl.tensor, rank: tl.tensor, ranks: tl.tensor) -> None:
    first = tl.program_id(0) * BLOCK_FLAGS
    mine = tl.load(flag_table + rank).to(tl.pointer_type(tl.int32)) + first
    wanted = tl.load(mine + MAX_RANKS) + 1
    peers = tl.arange(0, MAX_RANKS)
    theirs = tl.load(flag_table + peers, mask=peers < ranks, other=0).to(tl.pointer_type(tl.int32)) + first
    tl.debug_barrier()  # Puts the whole block's accesses before the signals.
    tl.store(mine + MAX_RANKS, wanted)
    tl.atomic_add(theirs + rank, 1, mask=peers < ranks, sem="release", scope="sys")
    aborted = 0
    for peer in range(ranks):
        polls = 0
        # Adding 0 to a scalar is a load, which all threads share. The counts may wrap.
        while (tl.atomic_add(mine + peer, 0, sem="acquire", scope="sys") - wanted < 0) & (aborted == 0):
            polls += 1
            if polls % 1024 == 0:  # The abort word is across the PCIe bus.
                aborted = tl.atomic_add(abort_word, 0, sem="relaxed", scope="sys")
    tl.debug_barrier()


@triton.jit
def buffer_of(table: tl.tensor, peer: tl.tensor, like: tl.tensor) -> tl.tensor:
    return tl.multiple_of(tl.load(table + peer).to(like.dtype), 16)


@triton.jit(do_not_specialize=["rank", "ranks", "packs"])
def allreduce(
    send_table: tl.tensor,
    receive_table: tl.tensor,
    receive: tl.tensor,
    flag_table: tl.tensor,
    abort_word: tl.tensor,
    rank: tl.tensor,
    ranks: tl.tensor,
    packs: tl.tensor,
) -> None:
    meet(flag_table, abort_word, rank, ranks)  # At the entry.
    begin = packs.to(tl.int64) * rank // ranks * PACK
    end = packs.to(tl.int64) * (rank + 1) // ranks * PACK
    for start in range(begin + tl.program_id(0) * TILE, end, tl.num_programs(0) * TILE):
        at = tl.multiple_of(start, PACK) + tl.arange(0, TILE)
        # Always in rank order, so the bits depend on neither the rank nor the size.
        total = tl.load(buffer_of(send_table, 0, receive) + at, mask=at < end).to(tl.float32)
        for peer in range(1, ranks):
            total += tl.load(buffer_of(send_table, peer, receive) + at, mask=at < end).to(tl.float32)
        for peer in range(ranks):
            tl.store(buffer_of(receive_table, peer, receive) + at, total.to(receive.dtype.element_ty), mask=at < end)
    meet(flag_table, abort_word, rank, ranks)  # At the exit.


@collrun.algorithm(
    "allreduce",
    types=["bfloat16", "half", "float"],
    ops=["sum"],
    needs=["peer_pointers"],
    count_multiple=PACK.value,
    alignment_bytes=16,
    promises=[
        "in_place",
        "graph_capture",
        "same_bits_on_all_ranks",
        "same_bits_in_every_run",
        "same_bits_at_every_size",
        "fp32_accumulation",
    ],
    options={"blocks": collrun.Option(32, [8, 16, 32, 64], minimum=1, maximum=256, help="the most blocks of a rank")},
)
class Sliced:
    """Each rank sums a slice for all."""

    @staticmethod
    def supports(query: collrun.Query) -> None:
        if query.ranks > MAX_RANKS.value:
            raise collrun.Declined(f"it serves up to {MAX_RANKS.value} ranks")

    def __init__(self, setup: collrun.Setup) -> None:
        # Blocks wait for each other, so those of all ranks on a GPU must be resident at once.
        share = max(setup.team.processor_count // setup.team.ranks_per_device, 1)
        self.most_blocks = min(int(setup.options["blocks"]), share)
        self.flags = setup.allocate_scratch(self.most_blocks * BLOCK_FLAGS.value * 4)
        self.abort_word = setup.abort_word

    def launch(self, call: collrun.Call) -> None:
        if call.count == 0:
            return
        blocks = min(triton.cdiv(call.count, call.ranks * TILE.value), self.most_blocks)
        allreduce[(blocks,)](
            call.send.peer_table,
            call.receive.peer_table,
            call.receive,
            self.flags.peer_table,
            self.abort_word,
            call.rank,
            call.ranks,
            call.count // PACK.value,
            num_warps=8,
        )


def test_sliced() -> None:
    """For pytest."""
    collrun.check(Sliced)
