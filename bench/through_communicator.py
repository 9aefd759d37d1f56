"""A plugin in Python that makes each call through collrun.Communicator, on ordinary memory.

So `collrun check` tries the library as an application uses it, and `collrun run` times the bundled kernels from Python:

    collrun check --plugin bench/through_communicator.py --mps
"""

from __future__ import annotations

import torch

import collrun

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@collrun.algorithm(
    "allreduce",
    device=DEVICE,
    types=["bfloat16", "float", "int32"],
    ops=["sum", "max"],
    needs=["own_process", "unregistered"],
    promises=["in_place", "graph_capture", "same_bits_on_all_ranks", "same_bits_in_every_run", "fp32_accumulation"],
    options={"guard": collrun.Option(1, [0], maximum=1, help="whether the guard kernel follows each call")},
    libraries=[collrun.prefix() / "lib/collrun/libar_lsa.so"],
)
class Library:
    """The communicator's default allreduce."""

    def __init__(self, setup: collrun.Setup) -> None:
        device = "cpu" if DEVICE == "cpu" else f"cuda:{setup.team.device_index}"
        self.communicator = collrun.Communicator(
            setup.all_gather,
            rank=setup.rank,
            size=setup.ranks,
            device=device,
            collectives="allreduce",
            guard=bool(setup.options["guard"]),
        )

    def launch(self, call: collrun.Call) -> None:
        x = call.send.torch()
        self.communicator.all_reduce(x, call.op, out=x if call.in_place else call.receive.torch())

    def destroy(self) -> None:
        self.communicator.close()
