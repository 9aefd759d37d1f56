"""The Triton starter that STARTER names, on the CPU, through Triton's interpreter. That is not made for threads."""

import os
import runpy

import collrun

os.environ["TRITON_INTERPRET"] = "1"
starter = runpy.run_path(os.environ["STARTER"])
kernel = starter["allreduce"]


class OnTensors:
    def __getitem__(self, grid):
        return lambda *arguments, **options: kernel[grid](
            *(one.torch() if isinstance(one, collrun.Buffer) else one for one in arguments), **options
        )


starter["Sliced"].launch.__globals__["allreduce"] = OnTensors()


@collrun.algorithm(
    "allreduce",
    device="cpu",
    types=["float"],
    needs=["peer_pointers", "own_process"],
    count_multiple=8,
    alignment_bytes=16,
    promises=["in_place"],
    options={"blocks": 2},
)
class Interpreted(starter["Sliced"]):
    pass
