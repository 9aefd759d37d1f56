"""An all-gather through the store of a torch.distributed group, which needs no backend and can say who is missing."""

from __future__ import annotations

import itertools
import time
from typing import Any

from collrun.application.library import AllGather
from collrun.errors import PeerError


def gather_through_store(group: Any, timeout: float) -> tuple[AllGather, int, int]:
    """Also this process's rank in the group, and the group's size. None stands for the default group."""
    import torch.distributed as distributed

    if not distributed.is_initialized():
        raise ValueError("call torch.distributed.init_process_group first, or give an all-gather with rank and size.")
    group = distributed.group.WORLD if group is None else group
    if not isinstance(group, distributed.ProcessGroup):
        raise TypeError(f"{group!r} is neither an all-gather nor a torch.distributed group that holds this process.")
    rank, size = distributed.get_rank(group), distributed.get_world_size(group)
    store = distributed.distributed_c10d._get_process_group_store(group)
    meeting = store.add(f"collrun/meetings/{rank}", 1)
    rounds = itertools.count()

    def all_gather(mine: bytes) -> list[bytes]:
        number = next(rounds)
        keys = [f"collrun/{meeting}/{number}/{other}" for other in range(size)]
        store.set(keys[rank], mine)
        deadline = time.monotonic() + timeout
        while not store.check(keys):
            missing = (
                [str(other) for other, key in enumerate(keys) if not store.check([key])]
                if time.monotonic() > deadline
                else []
            )
            if missing:
                raise PeerError(
                    f"rank {', rank '.join(missing)} has not come to make the communicator within {timeout:g} s."
                )
            time.sleep(0.002)
        return [store.get(key) for key in keys]

    return all_gather, rank, size
