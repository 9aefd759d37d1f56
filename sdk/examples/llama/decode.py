"""Tensor-parallel decoding with PyTorch's allreduce, with collrun's, and with collrun's fused norm.

    torchrun --standalone --nproc-per-node 4 decode.py

Each way's logits are compared with the unsharded model's, and its steps are timed, on a GPU in a CUDA graph. The exit
code is 1 if some logits differ by more than the type's rounding explains.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable

import torch
import torch.distributed as distributed
from model import EPS, AddAndNorm, Decoder, Sizes, add_and_norm
from torch import Tensor

import collrun

# Of the largest logit.
TOLERANCES = {"float32": 1e-4, "bfloat16": 0.05}


def ways_to_join(communicator: collrun.Communicator, backend: str | None) -> dict[str, AddAndNorm]:
    def with_torch(partial: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        distributed.all_reduce(partial)
        return add_and_norm(partial, residual, weight)

    return {
        **({backend: with_torch} if backend else {}),
        "collrun": lambda partial, residual, weight: add_and_norm(communicator.all_reduce(partial), residual, weight),
        "collrun, fused": lambda partial, residual, weight: communicator.all_reduce_rmsnorm(
            partial, residual, weight, EPS
        ),
    }


def captured(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    step()  # Libraries allocate and connect in their first call.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        logits = step()

    def replay() -> Tensor:
        graph.replay()
        return logits

    return replay


def decode(
    model: Decoder, join: AddAndNorm, text: Tensor, wait: Callable[[], None], passes: int
) -> tuple[Tensor, float]:
    """The logits after each token of `text`, whose shape is positions x batch, and the median seconds for a token."""
    tokens, position = text[0].clone(), torch.zeros(1, dtype=torch.int64, device=text.device)

    def plain_step() -> Tensor:
        return model.step(tokens, position, join)

    step = captured(plain_step) if text.is_cuda else plain_step
    seconds = []
    for _ in range(passes):
        logits = []
        wait()
        start = time.perf_counter()
        for place in range(len(text)):
            tokens.copy_(text[place])
            position.fill_(place)
            logits.append(step().clone())
        wait()
        seconds.append((time.perf_counter() - start) / len(text))
    return torch.stack(logits).float(), statistics.median(seconds)


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--dtype", choices=TOLERANCES, help="default: bfloat16 on a GPU, and float32 on the CPU")
    parser.add_argument("--tuning", help="a file from `collrun tune`")
    for name, default in ("layers", 4), ("hidden", 1024), ("batch", 4), ("tokens", 32), ("passes", 5):
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    flags = parser.parse_args()
    if min(flags.layers, flags.hidden, flags.batch, flags.tokens, flags.passes) < 1:
        parser.error("every number must be 1 or more")
    if "LOCAL_RANK" not in os.environ:
        parser.error("start it with torchrun")
    flags.dtype = flags.dtype or ("bfloat16" if flags.device == "cuda" else "float32")
    return flags


def usable_backend(device: str) -> str | None:
    if device == "cpu":
        return "gloo"
    shares_gpu = int(os.environ["LOCAL_WORLD_SIZE"]) > torch.cuda.device_count()
    return "nccl" if not shares_gpu or os.environ.get("NCCL_MULTI_RANK_GPU_ENABLE") == "1" else None


def main() -> int:
    flags = parse_flags()
    # Mixing slows NCCL in graphs. It is not needed here, since no plain call overlaps a replay.
    os.environ.setdefault("NCCL_GRAPH_MIXING_SUPPORT", "0")
    device, dtype = torch.device("cpu"), getattr(torch, flags.dtype)
    if flags.device == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        torch.cuda.set_device(device)
    backend = usable_backend(flags.device)
    distributed.init_process_group("cpu:gloo,cuda:nccl" if backend == "nccl" else "gloo")
    rank, ranks = distributed.get_rank(), distributed.get_world_size()
    if rank == 0 and backend is None:
        print(
            "NCCL is left out. To share a GPU, put 2.30.7 or later in LD_PRELOAD and set NCCL_MULTI_RANK_GPU_ENABLE=1."
        )
    sizes = Sizes(flags.layers, flags.hidden, flags.batch, flags.tokens)
    text = torch.randint(sizes.vocabulary, (flags.tokens, flags.batch), generator=torch.Generator().manual_seed(2)).to(
        device
    )

    all_match = True
    collectives = ["allreduce", "allreduce_rmsnorm"]
    with (
        torch.no_grad(),
        collrun.Communicator(device=device, tuning=flags.tuning, collectives=collectives) as communicator,
    ):
        expected, _ = decode(Decoder(sizes, 0, 1, device, dtype), add_and_norm, text, communicator.synchronize, 1)
        shard = Decoder(sizes, rank, ranks, device, dtype)
        if rank == 0:
            print(
                f"{ranks} ranks on {flags.device}, {flags.dtype}\n{'allreduce':16}{'us a token':>12}{'logit error':>14}"
            )
        for name, join in ways_to_join(communicator, backend).items():
            logits, seconds = decode(shard, join, text, communicator.synchronize, flags.passes)
            error = ((logits - expected).abs().max() / expected.abs().max()).nan_to_num(1e9).cpu()
            distributed.all_reduce(error, distributed.ReduceOp.MAX)
            matches = error.item() <= TOLERANCES[flags.dtype]
            all_match = all_match and matches
            if rank == 0:
                print(
                    f"{name:16}{seconds * 1e6:12.1f}{error.item():14.1e}  {'matches' if matches else 'DIFFERS'}",
                    flush=True,
                )
    distributed.destroy_process_group()
    return 0 if all_match else 1


if __name__ == "__main__":
    sys.exit(main())
