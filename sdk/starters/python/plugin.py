"""An allreduce of float sums in NumPy, on the CPU. Each rank is a thread, and has an instance of its own.

Protocol: all ranks meet; each sums its slice of all inputs, and stores it to all outputs; all meet again.
Safe: after the first barrier every rank has entered the call, so its input is ready and its output is free. After the
  second, no peer still uses this rank's buffers. Only one rank touches an element, so the two buffers may be the same.
"""

import numpy

import collrun


@collrun.algorithm(
    "allreduce",
    device="cpu",
    types=["float", "double"],
    ops=["sum"],
    needs=["peer_pointers"],
    promises=["in_place", "same_bits_on_all_ranks", "same_bits_in_every_run", "same_bits_at_every_size"],
)
class Sliced:
    """Each rank sums a slice for all."""

    def __init__(self, setup: collrun.Setup) -> None:
        self.signals = collrun.Signals(setup)
        numpy.seterr(all="ignore")  # For this thread. Some trials sum infinities.

    def launch(self, call: collrun.Call) -> None:
        self.signals.barrier()  # At the entry.
        mine = slice(call.count * call.rank // call.ranks, call.count * (call.rank + 1) // call.ranks)
        # Always in rank order, so the bits depend on neither the rank nor the size.
        total = call.send.peers[0].numpy()[mine].copy()
        for peer in call.send.peers[1:]:
            total += peer.numpy()[mine]
        for peer in call.receive.peers:
            peer.numpy()[mine] = total
        self.signals.barrier()  # At the exit.


def test_sliced() -> None:
    """For pytest."""
    collrun.check(Sliced)
