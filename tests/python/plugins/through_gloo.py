"""Code that wants a process for each rank, a torch.distributed group, and tensors of its own."""

import torch
import torch.distributed as distributed

import collrun

STORAGES = set()


def allocate(host, nbytes):
    distributed.barrier(host.group)
    memory = torch.empty(nbytes, dtype=torch.uint8)
    STORAGES.add(memory.untyped_storage().data_ptr())
    return memory


@collrun.algorithm(
    "allreduce",
    device="cpu",
    types=[torch.float32, torch.int32],
    ops=["sum", "max"],
    needs=["process_group"],
    allocator=allocate,
    promises=["in_place"],
)
class Gloo:
    def __init__(self, setup):
        self.group = setup.group
        assert distributed.get_world_size(self.group) == setup.ranks and setup.team.process_size == 1

    def launch(self, call):
        result = call.receive.torch()
        assert result.untyped_storage().data_ptr() in STORAGES
        result.copy_(torch.from_dlpack(call.send))
        distributed.all_reduce(
            result, distributed.ReduceOp.SUM if call.op == "sum" else distributed.ReduceOp.MAX, self.group
        )
