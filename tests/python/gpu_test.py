"""What needs a GPU and PyTorch. Processes that share the GPU run under an MPS daemon of the test's own."""

import importlib.util
import os
import signal
import subprocess
import time

import torch_test
from ranks import raises
from triton_test import ENTRY_BARRIER
from user import EXAMPLES, HERE, PATIENT, UserTest, has_gpu

import collrun

CUPY_COPY = """
    import collrun, cupy

    @collrun.algorithm("allreduce", types=["float"], promises=["graph_capture"])
    class OfOneRank:
        def launch(self, call):
            cupy.positive(cupy.from_dlpack(call.send), out=cupy.from_dlpack(call.receive))
"""


def graphs_and_streams(me):
    import torch

    with me.communicator(device="cuda:0") as communicator:
        x, side = torch.zeros(100_000, device="cuda"), torch.cuda.Stream()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = communicator.all_reduce(communicator.all_reduce(communicator.all_reduce(x)) + 1)
            with raises(ValueError, "during a capture"):
                communicator.empty(4, dtype=torch.float32)
        for step in range(1, 20):
            x.fill_(step)
            graph.replay()
            assert (y == step * me.size**3 + me.size).all()
        torch.cuda.synchronize()
        for _ in range(50):
            if me.rank == 0:
                torch.cuda._sleep(100_000)
            first = communicator.all_reduce(x)
            with torch.cuda.stream(side):
                second = communicator.all_reduce(x, "max")
            communicator.synchronize()
            assert (first == 19 * me.size).all() and (second == 19).all()


def compiled_into_graphs(me):
    import torch

    with me.communicator(device="cuda:0") as communicator:
        torch._dynamo.mark_static_address(communicator.order)
        fast = torch.compile(lambda x: communicator.all_reduce(x + 1) * 2, mode="reduce-overhead", fullgraph=True)
        for step in range(6):
            assert (fast(torch.full([4096], float(step), device="cuda")) == 2 * me.size * (step + 1)).all()
        assert not torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]


def cupy_arrays(me):
    import cupy

    with me.communicator(device="cuda:0") as communicator:
        symmetric = communicator.empty(1000, dtype=cupy.float32)
        with cupy.cuda.Stream(non_blocking=True):
            symmetric[:] = cupy.arange(1000)
            total = communicator.all_reduce(cupy.arange(1001, dtype=cupy.float32)[1:])
            communicator.all_reduce(symmetric, out=symmetric)
            assert (total == me.size * cupy.arange(1, 1001)).all() and (symmetric == total - me.size).all()


def one_dies_during_replays(me):
    import torch

    communicator = me.communicator(device="cuda:0")
    x, graph = torch.ones(4096, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        first = communicator.all_reduce(x)
        second = communicator.all_reduce(x)
    graph.replay()
    assert (first == me.size).all() and (second == me.size).all()
    me.all_gather(b"")
    if me.rank == 1:
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGKILL)
    for _ in range(3):
        graph.replay()
        assert first.isnan().all() and second.isnan().all()
    with raises(collrun.PeerError, "rank 1 has died"):
        communicator.synchronize()


def mixed_calls(me):
    import torch

    with me.communicator(device="cuda:0") as communicator:
        data, free_bytes = torch.ones(1 << 20, dtype=torch.bfloat16, device="cuda"), []
        for call in range(110_000):
            y = communicator.all_reduce(data[: 1 + call * 7919 % len(data)])
            if call % 10_000 == 9999:
                assert (y == me.size).all()
                me.all_gather(b"")
                free_bytes.append((len(os.listdir("/proc/self/fd")), torch.cuda.mem_get_info()[0]))
                me.all_gather(b"")
        assert free_bytes[-1] == free_bytes[1], free_bytes


class GpuTest(UserTest):
    def setUp(self):
        if not has_gpu():
            self.skipTest("needs PyTorch and a GPU")
        super().setUp()

    def need_cupy(self):
        if importlib.util.find_spec("cupy") is None:
            self.skipTest("needs CuPy")


class GpuTriton(GpuTest):
    def test_the_starter_passes_check(self):
        trials = self.statuses(collrun.check(self.starter("triton"), rank_counts=[2, 8], **PATIENT))
        self.assertEqual({name for name, status in trials.items() if status != "passed"}, {"groups"})

    def test_the_starter_is_timed_beside_a_library(self):
        records = collrun.run(self.starter("triton"), "ar_lsa", algo=["sliced", "auto"], graph=[0, 1], sizes="1K,1M")
        self.assertEqual([record["status"] for record in records], ["timed"] * 8)

    def test_late_rank_fails_it_without_its_entry_barrier(self):
        with self.assertRaisesRegex(collrun.CheckFailed, "late-rank +FAILED: wrong"):
            collrun.check(self.starter("triton", ENTRY_BARRIER), trial="late-rank", ranks=2, **PATIENT)

    def test_memory_order_fails_it_with_a_weakened_release(self):
        with self.assertRaisesRegex(collrun.CheckFailed, r"(?s)no release.*at plugin\.py:\d+"):
            collrun.check(
                self.starter("triton", 'sem="release"', 'sem="relaxed"'), trial="memory-order", ranks=2, **PATIENT
            )


class GpuWrappers(GpuTest):
    def test_pytorchs_symmetric_memory_is_checked_and_raced(self):
        plugin, flags = EXAMPLES / "symm_mem/plugin.py", {"mps": True, "types": "bfloat16"}
        trials = collrun.check(plugin, rank_counts=2, trial=["sizes", "late-rank", "replay"], **flags, **PATIENT)
        self.assertEqual(set(self.statuses(trials).values()), {"passed"})
        records = collrun.run(plugin, "ar_lsa", algo=["symm_mem", "auto"], processes=2, graph=1, sizes="16K", **flags)
        self.assertEqual([record["status"] for record in records], ["timed"] * 2)

    def test_cupy_launches_on_the_ranks_stream(self):
        self.need_cupy()
        plugin = self.write("copying.py", CUPY_COPY)
        trials = collrun.check(plugin, rank_counts=1, trial=["sizes", "back-to-back", "replay"], **PATIENT)
        self.assertEqual(set(self.statuses(trials).values()), {"passed"})

    def test_the_communicator_passes_check(self):
        trials = ["sizes", "late-rank", "eager-rank", "back-to-back", "replay"]
        found = collrun.check(
            HERE.parents[1] / "bench/through_communicator.py", rank_counts=3, mps=True, trial=trials, **PATIENT
        )
        self.assertEqual(set(self.statuses(found).values()), {"passed"})


class GpuCommunicator(GpuTest):
    def start_mps(self):
        self.environment |= {
            "CUDA_MPS_PIPE_DIRECTORY": str(self.folder),
            "CUDA_MPS_LOG_DIRECTORY": str(self.folder),
            "CUDA_DEVICE_MAX_CONNECTIONS": "4",
        }
        subprocess.run(["nvidia-cuda-mps-control", "-d"], env=self.environment, check=True, timeout=30)
        self.addCleanup(
            subprocess.run, ["nvidia-cuda-mps-control"], input=b"quit -t 5\n", env=self.environment, timeout=60
        )

    def test_every_collective_equals_gloos(self):
        self.start_mps()
        self.on_ranks("torch_test", "against_gloo", 3, "cuda:0")

    def test_graphs_see_new_data_and_a_second_stream_follows_the_first(self):
        self.start_mps()
        self.on_ranks("gpu_test", "graphs_and_streams", 2)

    def test_torch_compile_keeps_every_call_and_their_order(self):
        self.start_mps()
        self.on_ranks("torch_test", "compiled", 2, "cuda:0", "inductor")

    def test_torch_compile_can_replay_calls_from_its_own_graphs(self):
        self.start_mps()
        self.on_ranks("gpu_test", "compiled_into_graphs", 2)

    def test_it_takes_cupys_arrays_on_cupys_stream(self):
        self.need_cupy()
        self.start_mps()
        self.on_ranks("gpu_test", "cupy_arrays", 2)

    def test_100000_calls_of_mixed_sizes_leak_nothing(self):
        self.start_mps()
        self.on_ranks("gpu_test", "mixed_calls", 2)

    def test_replays_after_a_peers_death_give_nan(self):
        """Without MPS, under which a client that is killed can take the others with it."""
        self.on_ranks("gpu_test", "one_dies_during_replays", 3, statuses=[0, -signal.SIGKILL, 0])

    def test_the_examples_logits_match_the_unsharded_models(self):
        import torch

        has_nccl = torch.cuda.device_count() >= 2
        if not has_nccl:
            self.start_mps()
            if library := os.environ.get("COLLRUN_NCCL_THAT_SHARES_A_GPU"):
                has_nccl = True
                self.environment |= {
                    "LD_PRELOAD": library,
                    "NCCL_MULTI_RANK_GPU_ENABLE": "1",
                    "NCCL_MAX_CTAS": "16",
                    "NCCL_SOCKET_IFNAME": "lo",
                }
        torch_test.decode(self, "cuda", ways=2 + has_nccl)
