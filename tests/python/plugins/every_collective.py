"""The buffers of the collectives whose sizes differ from `count`, read through DLPack."""

import numpy

import collrun


class Puller:
    def __init__(self, setup):
        self.signals = collrun.Signals(setup)
        self.starts = setup.allocate_scratch(8 * setup.ranks, "int64")

    def launch(self, call):
        if call.send_counts:
            self.starts.numpy()[:] = call.send_displacements
        self.signals.barrier()
        self.pull(call, [numpy.from_dlpack(peer) for peer in call.send.peers], call.receive.numpy())
        self.signals.barrier()


@collrun.algorithm("allgather", name="pull", device="cpu", types=[numpy.int32])
class Allgather(Puller):
    def pull(self, call, inputs, output):
        assert call.send.peer_table.numpy().tolist() == list(call.send.peer_addresses)
        output[:] = numpy.concatenate(inputs)


@collrun.algorithm("reducescatter", name="pull", device="cpu", types=["int32"])
class Reducescatter(Puller):
    def pull(self, call, inputs, output):
        output[:] = sum(inputs).reshape(call.ranks, -1)[call.rank]


@collrun.algorithm("alltoallv", name="pull", device="cpu", types=["int32"])
class Alltoallv(Puller):
    def pull(self, call, inputs, output):
        for peer, (count, place) in enumerate(zip(call.receive_counts, call.receive_displacements, strict=True)):
            start = int(self.starts.peers[peer].numpy()[call.rank])
            theirs = collrun.Buffer(call.send.peer_addresses[peer] + 4 * start, count, call.send.element)
            output[place : place + count] = theirs.numpy()


@collrun.algorithm("allreduce_rmsnorm", name="pull", device="cpu", types=["float"])
class Norm(Puller):
    @staticmethod
    def supports(query):
        return query.parameters["output"] == "same" and query.parameters["residual"] == "full"

    def pull(self, call, inputs, output):
        operands = {name: buffer.numpy() for name, buffer in call.operands.items()}
        rows = (sum(inputs) + operands["residual"]).reshape(-1, call.row_length)
        operands["residual_out"][:] = rows.ravel()
        mean = (rows.astype("float64") ** 2).mean(1, keepdims=True)
        output[:] = (
            rows
            / numpy.sqrt(mean + call.parameters["eps"])
            * (operands["weight"] + numpy.float32(call.parameters["bias"]))
        ).ravel()
