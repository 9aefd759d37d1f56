"""A torch.distributed group of the runner's ranks, each of which is a process."""

from __future__ import annotations

import os
import socket
from typing import Any

from collrun.services import Host


def _make_store(host: Host, distributed: Any) -> Any:
    if host.team.host_count == 1:
        # A file without a name: it opens no port, and is gone however the processes end.
        path = f"/proc/{os.getpid()}/fd/{os.memfd_create('collrun')}" if host.rank == 0 else ""
        return distributed.FileStore(host.all_gather(path)[0], host.ranks)
    name = socket.gethostname()
    store = distributed.TCPStore(name, 0, host.ranks, True, wait_for_workers=False) if host.rank == 0 else None
    name, port = host.all_gather((name, store.port if store else 0))[0]
    return store or distributed.TCPStore(name, port, host.ranks, False)


def join_process_group(host: Host, device: str) -> Any:
    """Collective. It is the default group, and lasts as long as the process keeps its place among the ranks."""
    import torch.distributed as distributed

    is_joined = distributed.is_initialized() and (distributed.get_rank(), distributed.get_world_size()) == (
        host.rank,
        host.ranks,
    )
    if not all(host.all_gather(is_joined)):
        if distributed.is_initialized():
            distributed.destroy_process_group()
        if host.team.host_count == 1:
            for variable in "GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME":
                os.environ.setdefault(variable, "lo")
        if device == "cuda" and host.team.ranks_per_device > 1:
            for variable in "NCCL_MULTI_RANK_GPU_ENABLE", "TORCH_SYMM_MEM_ALLOW_OVERLAPPING_DEVICES":
                os.environ.setdefault(variable, "1")
        backend = "cpu:gloo,cuda:nccl" if device == "cuda" else "gloo"
        distributed.init_process_group(
            backend, store=_make_store(host, distributed), rank=host.rank, world_size=host.ranks
        )
    return distributed.group.WORLD
