"""PyTorch's own allreduce on its symmetric memory. Run it with --processes N, and on one GPU with --mps too."""

import torch
import torch.distributed._symmetric_memory as symm_mem

import collrun


def allocate(host: collrun.Host, nbytes: int) -> torch.Tensor:
    memory = symm_mem.empty(nbytes, dtype=torch.uint8, device=torch.device("cuda", host.team.device_index))
    symm_mem.rendezvous(memory, host.group)
    return memory


@collrun.algorithm("allreduce", types=["bfloat16", "float"], needs=["process_group"], allocator=allocate,
                   count_multiple=8, alignment_bytes=16, promises=["in_place", "graph_capture"])  # fmt: skip
class SymmMem:
    def __init__(self, setup: collrun.Setup) -> None:
        self.group = setup.group.group_name

    @staticmethod
    def supports(query: collrun.Query) -> str | bool:
        return query.count > 0 and query.ranks in (2, 4, 8) and ("two-shot" if query.in_place else "one-shot")

    def launch(self, call: collrun.Call) -> None:
        if call.in_place:
            torch.ops.symm_mem.two_shot_all_reduce_(call.send.torch(), "sum", self.group)
        else:
            torch.ops.symm_mem.one_shot_all_reduce_out(call.send.torch(), "sum", self.group, call.receive.torch())
