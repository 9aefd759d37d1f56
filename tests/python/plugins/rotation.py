"""A collective that a Python file declares: each rank gets the rows of the rank `by` places before it, scaled."""

import os

import numpy

import collrun

FLAW = os.environ.get("FLAW", "")


@collrun.collective(
    "rotation",
    inputs=["rows", "scales"],
    outputs=["rotated"],
    parameters={"by": collrun.Option(1, [0, 2], maximum=8)},
    row_lengths=[8, 24],
)
class Rotation:
    @staticmethod
    def describe(shape, rank):
        if shape.type != "float":
            raise collrun.Declined("it is for float")
        return {
            "rows": shape.count,
            "scales": collrun.Extent(shape.row_length, "int32", equal_on_all_ranks=True),
            "rotated": shape.count,
        }

    @staticmethod
    def generate(given):
        if given.name == "scales":
            given.buffer.numpy()[:] = 2 + numpy.arange(given.buffer.count)
        else:
            given.buffer.numpy()[:] = numpy.random.default_rng([given.key, given.rank]).integers(
                1, 1000, given.buffer.count
            )

    @staticmethod
    def reference(evidence):
        while FLAW == "judge_hangs" and evidence.shape.count == 16:
            pass
        if FLAW == "judge_raises":
            raise KeyError("no such row")
        source = evidence.inputs[(evidence.rank - evidence.shape.parameters["by"]) % evidence.shape.ranks]
        rows = source["rows"].numpy().reshape(-1, evidence.shape.row_length)
        evidence.outputs["rotated"].numpy()[:] = (rows * source["scales"].numpy()).ravel()


@collrun.algorithm("rotation", device="cpu")
class Pull:
    def __init__(self, setup):
        self.signals = collrun.Signals(setup)

    def launch(self, call):
        by = 1 if FLAW == "ignores_parameter" else call.parameters["by"]
        source, reader = (call.rank - by) % call.ranks, (call.rank + by) % call.ranks
        self.signals.signal([reader])
        self.signals.wait([source])
        rows = call.operands["rows"].peers[source].numpy().reshape(-1, call.row_length)
        call.receive.numpy()[:] = (rows * call.operands["scales"].numpy()).ravel()
        self.signals.barrier()
