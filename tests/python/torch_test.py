"""collrun.Communicator on PyTorch's tensors, against gloo. Each function here is the life of one rank."""

import json
import runpy
import sys

from ranks import raises
from user import EXAMPLES, HERE, UserTest, manual_example, needs

import collrun


def against_gloo(me, device):
    import torch

    distributed = me.join_gloo()
    torch.manual_seed(me.rank)
    communicator = collrun.Communicator(distributed.group.WORLD, device=device, timeout=120)

    def same(ours, theirs):
        assert ours.dtype == theirs.dtype and torch.equal(ours.cpu(), theirs), (ours, theirs)

    def gathered(x):
        parts = [torch.empty_like(x, device="cpu") for _ in range(me.size)]
        distributed.all_gather(parts, x.cpu())
        return parts

    def placed(shape, dtype, where):
        """Small whole numbers. Off its alignment, a tensor is so by a different amount on each rank."""
        values = torch.randint(-4, 5, shape).to(dtype)
        if where == "symmetric":
            return communicator.empty(shape, dtype=dtype).copy_(values)
        shift = me.rank if where == "shifted" else 0
        return torch.empty(values.numel() + shift, dtype=dtype, device=device)[shift:].view(shape).copy_(values)

    for where in "ordinary", "shifted", "symmetric":
        for dtype, columns in (torch.float32, 0), (torch.float32, 1), (torch.bfloat16, 1001), (torch.int32, 70_001):
            shape = 2 * me.size, columns
            x = placed(shape, dtype, where)
            before = x.clone().cpu()
            for op in "SUM", "MAX":
                expected = before.clone()
                distributed.all_reduce(expected, getattr(distributed.ReduceOp, op))
                same(
                    communicator.all_reduce(x, getattr(distributed.ReduceOp, op), out=placed(shape, dtype, where)),
                    expected,
                )
            total, parts = sum(gathered(x)), gathered(x)
            at_root = communicator.reduce(x, me.size - 1)
            same(at_root, total) if me.rank == me.size - 1 else same(x, before)
            assert (at_root is None) == (me.rank != me.size - 1)
            same(communicator.reduce_scatter(x), total.chunk(me.size)[me.rank])
            same(communicator.all_gather(x), torch.cat(parts))
            expected = torch.empty_like(before)
            distributed.all_to_all_single(expected, before)
            same(communicator.all_to_all(x, out=placed(shape, dtype, where)), expected)
            sent = [0] * (me.size - 2) + [me.rank, shape[0] - me.rank]
            received = [int(part[me.rank]) for part in gathered(torch.tensor(sent))]
            expected = before.new_empty(sum(received), columns)
            distributed.all_to_all_single(expected, before, received, sent)
            same(communicator.all_to_all(x, sent), expected)
            same(x, before)

            same(
                communicator.all_gather(x.chunk(me.size)[me.rank], out=x),
                torch.cat([part.chunk(me.size)[rank] for rank, part in enumerate(parts)]),
            )
            same(
                communicator.reduce_scatter(x.copy_(before), out=x.chunk(me.size)[me.rank]),
                total.chunk(me.size)[me.rank],
            )
            same(communicator.all_reduce(x.copy_(before), out=x), total)

        for rows in 1, 7:
            x = placed((rows, 264), torch.bfloat16, where)
            residual = communicator.all_reduce(placed((rows, 264), torch.bfloat16, where))
            weight = communicator.all_reduce(placed((264,), torch.bfloat16, "ordinary"))
            z = sum(gathered(x)) + residual.cpu()
            y = torch.nn.functional.rms_norm(z.float(), [264], 1 + weight.cpu().float(), 0.5)
            own = slice(-(-rows // me.size) * me.rank, -(-rows // me.size) * (me.rank + 1))
            scale = torch.tensor([0.25], device=device)
            for settings, given, expected_y, expected_z, tolerance in [
                ({}, residual, y, z, 2**-7),
                ({"sharded": True}, residual[own], y, z[own], 2**-7),
                ({"scale": scale}, residual, 4 * y, z, 2**-3),
                ({"in_place": True}, placed((rows, 264), torch.bfloat16, where).copy_(residual), y, z, 2**-7),
            ]:
                normed, added = communicator.all_reduce_rmsnorm(x, given, weight, 0.5, bias=1, **settings)
                same(added, expected_z)
                torch.testing.assert_close(normed.cpu().float(), expected_y, rtol=tolerance, atol=1e-6)
            assert normed is x and added is given

    flags = torch.tensor([me.rank == 0, True], device=device)
    same(communicator.all_gather(flags), torch.tensor([flag for rank in range(me.size) for flag in (rank == 0, True)]))
    with raises(ValueError, "is on meta"):
        communicator.all_reduce(torch.ones(4, device="meta"))
    with raises(ValueError, "requires a gradient"):
        communicator.all_reduce(torch.ones(4, device=device, requires_grad=True))
    communicator.close()

    pair = distributed.new_group([0, me.size - 1])
    if me.rank in (0, me.size - 1):
        with collrun.Communicator(pair, device=device, collectives="allreduce") as of_pair:
            assert of_pair.all_reduce(torch.full([3], me.rank + 1.0, device=device))[2] == me.size + 1
    distributed.barrier()


def one_never_comes(me):
    distributed = me.join_gloo()
    if me.rank == 0:
        with raises(collrun.PeerError, "rank 1 has not come"):
            collrun.Communicator(device="cpu", timeout=1)
    distributed.barrier()


def compiled(me, device, backend):
    import torch

    me.join_gloo()
    communicator = collrun.Communicator(device=device, timeout=300)

    def model(x, weight):
        # The ranks use different results, and in a different order. A dropped or moved call would meet another.
        first, second = communicator.all_reduce(x + 1), communicator.all_gather(x[:2] * 2)
        third = communicator.reduce_scatter(x, "max")
        communicator.reduce(x, 1)
        mixed = communicator.all_to_all(x, [1, 3], [1 + 2 * me.rank] * 2)
        normed, added = communicator.all_reduce_rmsnorm(x, torch.ones_like(x), weight)
        doubled = x * 2
        communicator.all_reduce(doubled, out=doubled)
        return (third + 1, second, normed, doubled) if me.rank == 0 else (added, mixed, first * 3)

    fast = torch.compile(model, backend=backend, fullgraph=True)
    for step in range(3):
        x, weight = torch.arange(32.0, device=device).view(4, 8) * (me.rank + step), torch.full([8], 2.0, device=device)
        for ours, expected in zip(fast(x, weight), model(x, weight), strict=True):
            assert torch.equal(ours, expected), (ours, expected)
    assert torch.equal(
        torch.ops.collrun.all_reduce(x, communicator.order, communicator.name), communicator.all_reduce(x)
    )
    communicator.close()


def torchrun(test, *words):
    flags = "--nproc-per-node=2 --rdzv-backend=c10d --rdzv-endpoint=127.0.0.1:0 --local-addr=127.0.0.1"
    return test.execute(sys.executable, "-m", "torch.distributed.run", *flags.split(), *words)


def decode(test, device, *flags, ways=3):
    printed = torchrun(test, EXAMPLES / "llama/decode.py", "--device", device, "--hidden", 256, "--passes", 1, *flags)
    test.assertEqual(printed.count("  matches"), ways, printed)


@needs("torch")
class TorchCommunicator(UserTest):
    def test_every_collective_equals_gloos(self):
        self.on_ranks("torch_test", "against_gloo", 3, "cpu")

    def test_a_rank_that_does_not_make_its_communicator_is_named(self):
        self.on_ranks("torch_test", "one_never_comes", 2)

    def test_torch_compile_keeps_every_call_and_their_order(self):
        self.environment["TORCHINDUCTOR_CACHE_DIR"] = str(self.folder / "inductor")
        self.on_ranks("torch_test", "compiled", 2, "cpu", "inductor")

    def test_the_examples_logits_match_the_unsharded_models(self):
        decode(self, "cpu", "--tokens", 8)

    def test_the_manuals_program_runs(self):
        program = manual_example("communicator.md", "use.py") + "print('shapes', *y.shape, *residual.shape)"
        self.assertIn("shapes 8 4096 8 4096", torchrun(self, "--redirects=1:1", self.write("use.py", program)))


@needs("torch")
class Benchmark(UserTest):
    program = HERE.parents[1] / "bench/from_python.py"

    def test_it_times_every_power_of_two_beside_gloo(self):
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        torchrun(self, self.program, "--largest", 4096, "--json", "times.json")
        times = json.loads((self.folder / "times.json").read_text())["us"]
        self.assertEqual(list(times), ["1024", "2048", "4096"])
        for row in times.values():
            self.assertEqual(row["backend"], row["gloo"])
            self.assertGreater(min(row["gloo"], row["collrun"], row["collrun, symmetric"]), 0)

    def test_each_target_is_missed_just_past_its_limit(self):
        missed_targets = runpy.run_path(str(self.program))["missed_targets"]

        def missed(small=8, large=100, symm_mem=3.01, host=9.9):
            times = {
                1 << 20: {"backend": small, "collrun": 4, "collrun, symmetric": 3, "symm_mem two-shot": symm_mem},
                4 << 20: {"backend": large, "collrun": 100, "collrun, symmetric": 50},
            }
            return missed_targets(times, {"backend": 30, "in place": host})

        self.assertEqual(missed(), [])
        self.assertEqual(missed(small=7.96), ["1048576 bytes: 1.99x the backend"])
        self.assertEqual(missed(large=99), ["4194304 bytes: 0.99x the backend"])
        self.assertEqual(missed(symm_mem=3), ["1048576 bytes: no faster than PyTorch's symmetric memory"])
        self.assertEqual(missed(host=10), ["the host's cost, in place: 10.0 us"])
