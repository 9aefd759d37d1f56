"""Times collrun.Communicator beside PyTorch, in bfloat16, and judges the targets of bench/docs/python.md.

    torchrun --standalone --nproc-per-node 4 bench/from_python.py

Each figure is the median over the repetitions of the slowest rank's time. The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import torch.distributed as distributed

import collrun

KIB, MIB = 1 << 10, 1 << 20
REPETITIONS = 9
HOST_CALLS = 200  # Few enough for the launch queue, so that none waits for the GPU.

Call = Callable[[], object]
Groups = dict[str, distributed.ProcessGroup]


class Clock:
    def __init__(self, device: torch.device) -> None:
        self.is_on_gpu = device.type == "cuda"

    def line_up(self) -> None:
        if self.is_on_gpu:
            torch.cuda.synchronize()
        distributed.all_reduce(torch.zeros(1))

    def median_of_slowest(self, measure: Callable[[], float]) -> float:
        times = torch.zeros(REPETITIONS, dtype=torch.float64)
        for repetition in range(REPETITIONS):
            self.line_up()
            times[repetition] = measure()
        distributed.all_reduce(times, distributed.ReduceOp.MAX)
        return float(statistics.median(times.tolist()))

    def on_host(self, call: Call, calls: int = HOST_CALLS) -> float:
        """Microseconds until a call returns."""

        def measure() -> float:
            start = time.perf_counter()
            for _ in range(calls):
                call()
            return (time.perf_counter() - start) * 1e6 / calls

        call()
        return self.median_of_slowest(measure)

    def back_to_back(self, call: Call, nbytes: int) -> float:
        """Microseconds for one of many calls, on a GPU in a graph."""
        calls = max(min(100, 128 * MIB // nbytes), 2)
        if not self.is_on_gpu:
            return self.on_host(call, calls)
        call()
        self.line_up()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(calls):
                call()

        def measure() -> float:
            start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            graph.replay()  # It lines the ranks' streams up.
            start.record()
            graph.replay()
            stop.record()
            stop.synchronize()
            return float(start.elapsed_time(stop)) * 1e3 / calls

        return self.median_of_slowest(measure)


def backend_groups(device: torch.device) -> Groups:
    """On a GPU, NCCL with its own block count, with a rank's share of the SMs, and with 8 and 4."""
    if device.type != "cuda":
        return {"gloo": distributed.group.WORLD}
    ranks_per_gpu = math.ceil(int(os.environ["LOCAL_WORLD_SIZE"]) / torch.cuda.device_count())
    share = min(torch.cuda.get_device_properties(device).multi_processor_count // ranks_per_gpu, 64)
    most = 1 << (share.bit_length() - 1)  # NCCL's clusters of blocks cannot fill every SM.

    def group(**limits: int) -> distributed.ProcessGroup:
        options = distributed.ProcessGroupNCCL.Options()
        for name, blocks in limits.items():
            setattr(options.config, name, blocks)
        return distributed.new_group(backend="nccl", pg_options=options)

    return {
        "NCCL, own blocks": group(max_ctas=most),
        **{f"NCCL, {blocks} blocks": group(min_ctas=blocks, max_ctas=blocks) for blocks in (most, 8, 4)},
    }


def times_at(nbytes: int, communicator: collrun.Communicator, groups: Groups, clock: Clock) -> dict[str, float]:
    """All in place on zeros, as PyTorch's backend works, except for its one-shot, which cannot.

    "backend" is the fastest of `groups`.
    """
    count, device = nbytes // 2, torch.device(communicator.device)
    ordinary = torch.zeros(count, dtype=torch.bfloat16, device=device)
    ours = communicator.empty(count, dtype=torch.bfloat16).zero_()
    calls: dict[str, Call] = {
        **{name: partial(distributed.all_reduce, ordinary, group=group) for name, group in groups.items()},
        "collrun": lambda: communicator.all_reduce(ordinary, out=ordinary),
        "collrun, symmetric": lambda: communicator.all_reduce(ours, out=ours),
    }
    if clock.is_on_gpu and nbytes <= MIB:
        import torch.distributed._symmetric_memory as symm_mem

        group = distributed.group.WORLD.group_name
        theirs = symm_mem.empty(count, dtype=torch.bfloat16, device=device).zero_()
        symm_mem.rendezvous(theirs, group)
        calls["symm_mem one-shot"] = lambda: torch.ops.symm_mem.one_shot_all_reduce_out(theirs, "sum", group, ordinary)
        calls["symm_mem two-shot"] = lambda: torch.ops.symm_mem.two_shot_all_reduce_(theirs, "sum", group)
    times = {name: clock.back_to_back(call, nbytes) for name, call in calls.items()}
    return {"backend": min(times[name] for name in groups), **times}


def missed_targets(times: dict[int, dict[str, float]], host_times: dict[str, float]) -> list[str]:
    missed = []
    for nbytes, of_size in times.items():
        speed_up = of_size["backend"] / of_size["collrun"]
        if speed_up < (2 if nbytes <= MIB else 1):
            missed.append(f"{nbytes} bytes: {speed_up:.2f}x the backend")
        if any(one <= of_size["collrun, symmetric"] for name, one in of_size.items() if name.startswith("symm_mem")):
            missed.append(f"{nbytes} bytes: no faster than PyTorch's symmetric memory")
    return missed + [
        f"the host's cost, {name}: {one:.1f} us" for name, one in host_times.items() if name != "backend" and one >= 10
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--largest", type=int, default=256 * MIB, help="in bytes")
    parser.add_argument("--json", type=Path, help="also write the figures there")
    flags = parser.parse_args()
    os.environ.setdefault("NCCL_GRAPH_MIXING_SUPPORT", "0")  # Mixing adds ordering work to every graph.
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        torch.cuda.set_device(device)
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    clock, groups = Clock(device), backend_groups(device)
    with collrun.Communicator(device=device, collectives="allreduce") as communicator:
        sizes = [KIB << shift for shift in (*range(10), *range(10, 30, 2)) if KIB << shift <= flags.largest]
        times = {nbytes: times_at(nbytes, communicator, groups, clock) for nbytes in sizes}
        x = torch.zeros(512, dtype=torch.bfloat16, device=device)
        host_times = {
            "backend": clock.on_host(partial(distributed.all_reduce, x, group=next(iter(groups.values())))),
            "in place": clock.on_host(lambda: communicator.all_reduce(x, out=x)),
            "into a new tensor": clock.on_host(lambda: communicator.all_reduce(x)),
        }
    # The targets are for a GPU.
    missed = missed_targets(times, host_times) if clock.is_on_gpu else []
    if distributed.get_rank() == 0:
        for title, row in [*((f"{nbytes} B", row) for nbytes, row in times.items()), ("on the host", host_times)]:
            print(f"{title:>12}: " + "; ".join(f"{name} {one:.2f}" for name, one in row.items()))
        print("".join(f"Missed: {text}\n" for text in missed), end="")
        if flags.json:
            variables = {name: value for name, value in os.environ.items() if name.startswith("NCCL_")}
            figures = {"torch": torch.__version__, "variables": variables, "us": times, "host_us": host_times}
            flags.json.write_text(json.dumps(figures, indent=1))
    distributed.destroy_process_group()
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
