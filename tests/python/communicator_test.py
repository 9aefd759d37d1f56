"""collrun.Communicator between processes on the CPU, on NumPy's arrays. Each function here is the life of one rank."""

import copy
import gc
import json
import logging
import os
import signal
import time
import weakref
from pathlib import Path

from ranks import raises
from user import BUILD, HERE, UserTest, manual_example, needs

import collrun


def mixed_calls(me, calls):
    import numpy

    def usage():
        gc.collect()
        status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
        return len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task")), int(status["VmSize"].split()[0])

    def work(communicator, count):
        for call in range(count):
            # Far more sizes than the library remembers.
            part = data[call % 3 : call % 3 + int(sizes.integers(1, 9000))]
            assert communicator.all_reduce(part)[-1] == me.size
            if call % 1000 == 0:
                shared = communicator.empty(100_000, dtype="float32")
                shared[:] = 1
                assert communicator.all_reduce(shared, out=shared)[0] == me.size

    sizes, data = numpy.random.default_rng(1), numpy.ones(9010, "float32")
    with me.communicator() as lasting:
        for round_number in range(3):
            if round_number == 1:
                before = usage()
            work(lasting, int(calls) // 2 if round_number else 10_000)
            for _ in range(5):
                with me.communicator(collectives="allreduce") as brief:
                    work(brief, 10)
                del brief
        after = usage()
    assert after[:2] == before[:2] and after[2] - before[2] < 3000, (before, after)


def one_is_lost(me, how):
    import numpy

    communicator = me.communicator(timeout=120 if how in ("dies", "leaves", "dies_with_a_child") else 3)
    x = numpy.ones(1000, "float32")
    communicator.all_reduce(x)
    me.all_gather(b"")
    if me.rank == 1:
        if how == "dies_with_a_child" and os.fork() == 0:
            with raises(collrun.Error, "forked process"):
                communicator.all_reduce(x)
            wait_for_the_others(me)
            os._exit(0)
        if how.startswith("dies"):
            time.sleep(0.3)
            os.kill(os.getpid(), signal.SIGKILL)
        if how == "never_comes":
            wait_for_the_others(me)
            with raises(collrun.PeerError, "rank 1"):
                communicator.all_reduce(x)
        return
    out = numpy.zeros_like(x)
    try:
        communicator.all_reduce(x, out=out)
    except collrun.PeerError as error:
        print(error)
    assert numpy.isnan(out).all() or not out.any()
    print("spoiled" if numpy.isnan(out).all() else "untouched")
    for later in (
        (lambda: communicator.all_reduce(x)),
        communicator.synchronize,
        (lambda: communicator.empty(1, dtype="int8")),
    ):
        with raises(collrun.PeerError, "rank 1"):
            later()
    (me.folder / f"done{me.rank}").touch()


def wait_for_the_others(me):
    deadline = time.monotonic() + 100
    while len(list(me.folder.glob("done*"))) < me.size - 1 and time.monotonic() < deadline:
        time.sleep(0.05)


def wrong_arguments(me):
    import numpy

    x = numpy.ones((4, 8), "float32")
    frozen = x.copy()
    frozen.flags.writeable = False
    with me.communicator(
        collectives=["allreduce", "reduce", "reducescatter", "alltoallv", "allreduce_rmsnorm"]
    ) as communicator:
        # Only one rank makes them, so none may launch or count as a call.
        for kind, phrase, mistake in [
            (TypeError, "not a builtins.list", lambda: communicator.all_reduce([1.0])),
            (ValueError, "not contiguous", lambda: communicator.all_reduce(x[:, ::2])),
            (ValueError, "not contiguous", lambda: communicator.all_reduce(x.T)),
            (TypeError, "cannot reduce complex64", lambda: communicator.all_reduce(x.astype("complex64"))),
            (TypeError, "out is float64", lambda: communicator.all_reduce(x, out=x.astype("float64"))),
            (ValueError, "out has the shape (2, 8)", lambda: communicator.all_reduce(x, out=x[:2].copy())),
            (ValueError, "read-only", lambda: communicator.all_reduce(x, out=frozen)),
            (ValueError, "overlap", lambda: communicator.all_reduce(x[:2], out=x[1:3])),
            (ValueError, "overlap", lambda: communicator.all_reduce(x.ravel()[:8], out=x.ravel()[1:9])),
            (ValueError, "no op 'mean'", lambda: communicator.all_reduce(x, "mean")),
            (ValueError, "no xor of float", lambda: communicator.all_reduce(x, "xor")),
            (ValueError, "the root is 2", lambda: communicator.reduce(x, 2)),
            (ValueError, "no multiple of the 2 ranks", lambda: communicator.reduce_scatter(x[:3])),
            (ValueError, "no algorithm for 'allgather'", lambda: communicator.all_gather(x)),
            (ValueError, "add up to the rows", lambda: communicator.all_to_all(x, [1, 1])),
            (ValueError, "not one row", lambda: communicator.all_reduce_rmsnorm(x, x, x)),
            (ValueError, "must have 4 rows of 8", lambda: communicator.all_reduce_rmsnorm(x, x[:2], x[0])),
            (ValueError, "16", lambda: communicator.all_reduce_rmsnorm(*(x[:, :3].copy(),) * 2, x[0, :3])),
            (ValueError, "negative", lambda: communicator.empty(-1, dtype="int8")),
        ][: 100 * me.rank]:
            with raises(kind, phrase):
                mistake()
        assert (communicator.all_reduce(x) == 2).all()
    with raises(ValueError, "closed"):
        communicator.all_reduce(x)


def mismatched_memory(me):
    communicator = me.communicator(collectives="allreduce")
    shared = communicator.empty(1 << 16, dtype="float32")
    part = shared[me.rank * 4 : me.rank * 4 + 1000]
    with raises(collrun.PeerError, "the same on other memory"):
        communicator.all_reduce(part, out=part)


def symmetric_memory(me):
    import numpy

    with me.communicator(collectives="allreduce") as communicator:
        shared, kept = communicator.empty(2, 100_000, dtype=numpy.float32), communicator.empty(5, dtype="int64")
        assert "staged" in communicator.algorithm_for(shared[0]) and "staged" not in communicator.algorithm_for(
            shared[0], out=shared[1]
        )
        shared[0] = me.rank
        assert (communicator.all_reduce(shared[0], out=shared[1]) == 1).all()
        # A view keeps the block, on the one rank that has it.
        view = shared[1, :10] if me.rank == 0 else None
        del shared
        communicator.empty(2, 100_000, dtype="float32")[:] = 7
        assert view is None or (view == 1).all()
    del communicator
    gc.collect()
    kept[:] = 3
    assert kept.sum() == 15


def owner_is_collected(me):
    owner = copy.copy(me)
    owner.own = owner.communicator(collectives="allreduce")
    gone = weakref.ref(owner)
    del owner
    gc.collect()
    assert gone() is None


def chosen_path(me, settings):
    import numpy

    logging.basicConfig()
    try:
        communicator = me.communicator(**json.loads(settings)[me.rank])
    except (collrun.Error, ValueError) as error:
        return print(error)
    with communicator:
        for count in 4, 100_000:
            x = numpy.ones(count, "float32")
            assert (communicator.all_reduce(x) == me.size).all()
            print(communicator.algorithm_for(x))


class CommunicatorFromC(UserTest):
    def test_the_manuals_program_builds_with_cmake_and_runs(self):
        self.write("use.c", manual_example("communicator.md", "use.c"))
        self.write("CMakeLists.txt", manual_example("communicator.md", "use"))
        self.execute("cmake", "-S", ".", "-B", "build", f"-Dcollrun_ROOT={collrun.prefix()}")
        self.execute("cmake", "--build", "build")
        self.assertEqual(self.execute("build/use"), "done\n")


@needs("numpy")
class NumpyCommunicator(UserTest):
    def paths(self, first, second=None):
        return self.on_ranks(
            "communicator_test", "chosen_path", 2, json.dumps([first, first if second is None else second])
        )

    def test_100000_calls_of_mixed_sizes_leak_no_memory_descriptor_or_thread(self):
        self.environment |= {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1"}
        self.on_ranks("communicator_test", "mixed_calls", 2, 100_000)

    def test_a_killed_process_is_named_by_the_others_whose_outputs_are_spoiled(self):
        for how in "dies", "dies_with_a_child":
            logs = self.on_ranks("communicator_test", "one_is_lost", 3, how, statuses=[0, -signal.SIGKILL, 0])
            self.assertEqual({log.splitlines()[0] for log in logs[::2]}, {"rank 1 has died."})
            self.assertEqual(logs[1], "")

    def test_a_process_that_leaves_or_never_comes_is_named(self):
        self.assertIn(
            "rank 1 has ended its communicator", self.on_ranks("communicator_test", "one_is_lost", 3, "leaves")[2]
        )
        self.assertRegex(
            self.on_ranks("communicator_test", "one_is_lost", 2, "never_comes")[0],
            r"rank 1 has kept rank 0 waiting for 3 s.*\nspoiled",
        )

    def test_the_all_gather_does_not_keep_the_communicators_owner_alive(self):
        self.on_ranks("communicator_test", "owner_is_collected", 1)

    def test_wrong_arguments_raise_before_anything_is_launched(self):
        self.on_ranks("communicator_test", "wrong_arguments", 2)

    def test_symmetric_tensors_at_different_offsets_raise(self):
        self.on_ranks("communicator_test", "mismatched_memory", 2)

    def test_symmetric_memory_needs_no_staging_and_lives_as_long_as_any_view(self):
        self.on_ranks("communicator_test", "symmetric_memory", 2)

    def test_a_call_takes_the_tuned_or_named_algorithm(self):
        self.collrun(
            "tune",
            "--plugin",
            "ar_lsa",
            "--algo",
            "scalar",
            "--device",
            "cpu",
            "--ranks",
            2,
            "--sizes",
            "1K",
            "--output",
            "tuning.json",
            "-T",
            120,
        )
        self.assertRegex(self.paths({"tuning": "tuning.json"})[0], r"^ar_lsa.scalar.*\nar_lsa.scalar")
        self.assertRegex(self.paths({"plugins": "ar_lsa", "algorithms": "oneshot"})[0], r"^ar_lsa.oneshot")
        self.assertRegex(
            self.paths({"plugins": str(BUILD / "tests/plugins/libplain_c.so"), "staging_bytes": 4096})[0],
            r"^plain_c.*on copies\nar_lsa.auto",
        )
        self.assert_has(
            self.paths({"plugins": "ar_multimem"})[0],
            "WARNING:collrun:ar_multimem.auto: needs multicast",
            "\nar_lsa.auto",
        )
        self.assertEqual(len(self.paths({"tuning": str(HERE.parent / "tune/format_1.json")})[0].split("ar_lsa.")), 3)

    def test_ranks_with_different_or_bad_settings_all_raise(self):
        for log in self.paths({}, {"plugins": "ar_multimem"}):
            self.assert_has(log, "different settings", "the plugin ar_multimem")
        for log in self.paths({}, {"tuning": "absent.json"}):
            self.assertIn("absent.json", log)
        for settings, phrase in [
            ({"collectives": "all_reduce"}, "no algorithm for 'all_reduce'"),
            ({"plugins": "ar_lsa", "algorithms": "fastest"}, "'fastest' matches no algorithm"),
            ({"plugins": str(HERE / "plugins/unruly.py")}, "takes shared libraries"),
            ({"device": "tpu"}, "the device is 'tpu'"),
        ]:
            self.assertIn(phrase, self.paths(settings)[0])
