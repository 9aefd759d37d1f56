"""bench/suite, on made-up results, and on the CPU in place of a GPU."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from machine import Machine, machine_from
from parts import FEW_BLOCKS, MODE_FLAGS, NVSHMEM_FLAGS, PARTS, RACE_RANKS, Plan, norm_name, race_name
from races import DEFAULT, SYMMETRIC, Results
from readme import update_readme
from saved_runs import GIB, KIB, MIB, Call, Median, Run, add_row, read_run, write_compact
from targets import COLLECTIVES, NVSHMEM_FORMS, PERF_ROW, all_targets, calls_of, plain_call, powers_of_two
from verdicts import Status, Verdict

BENCH = Path(__file__).resolve().parents[2] / "bench"
COLLRUN = os.environ["COLLRUN"]
H100 = Machine("h100", True, True, 132)
BLOCKS: tuple[str | int, ...] = ("own", "our", *FEW_BLOCKS)
NOWHERE = Path("/nonexistent")


def row(name: str, microseconds: float, aggregate: str = "median") -> dict[str, Any]:
    return {
        "name": f"{name}/manual_time_{aggregate}",
        "run_type": "aggregate",
        "aggregate_name": aggregate,
        "iterations": 9,
        "real_time": microseconds * 1000,
        "cpu_time": microseconds * 1000,
        "time_unit": "ns",
    }


def won_races() -> Results:
    """We take 3 us everywhere, at 96% of the copy. NCCL's best takes 7.5."""
    results = Results(NOWHERE, "h100")
    for ranks, blocks, mode in product(RACE_RANKS, BLOCKS, MODE_FLAGS):
        run = results.runs[race_name(ranks, blocks, mode)] = Run({})
        for collective, graph in product(COLLECTIVES, (True, False)):
            ours = {"allreduce": "ar_lsa", "alltoall": "alltoallv"}.get(collective, collective) + ".auto"
            for call in calls_of(collective, ranks, powers_of_two(8, GIB), graph, mode):
                run.medians[call] = {DEFAULT: Median(7.5, 9, {}), SYMMETRIC: Median(9, 9, {})}
                if blocks not in FEW_BLOCKS:
                    run.medians[call][ours] = Median(3, 9, {"percent_of_limit": 96})
    return results


def verdict(results: Results, subject: str) -> Verdict:
    (target,) = (target for target in all_targets() if target.subject.startswith(subject))
    return target.judge(results)


def suite(*words: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-B", BENCH / "suite", *words]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, check=False)


class Judging(unittest.TestCase):
    results = won_races()
    small = Call("allreduce", 8, 4 * KIB, "bfloat16", placement="in")

    @contextmanager
    def changed(
        self, blocks: str | int, call: Call, algorithm: str, median: Median | None, mode: str = ""
    ) -> Iterator[None]:
        rivals = self.results.runs[race_name(call.ranks, blocks, mode)].medians[call]
        before = dict(rivals)
        rivals.pop(algorithm, None)
        rivals.update({algorithm: median} if median else {})
        yield
        rivals.clear()
        rivals.update(before)

    def test_only_the_measured_targets_are_met(self) -> None:
        for target in all_targets():
            wanted = Status.MET if target.parts[0].startswith(("nccl", "between", "cold")) else Status.NOT_MEASURED
            self.assertIs(target.judge(self.results).status, wanted, target.subject)
        self.assertEqual(verdict(self.results, "allreduce, 8 ranks, geometric").figure, "2.50x")

    def test_nccl_has_its_best_run_and_we_our_worst(self) -> None:
        changes = list(product(BLOCKS, (SYMMETRIC, DEFAULT), [3 * 1.599]))
        changes += product(("own", "our"), ["ar_lsa.auto"], [7.5 / 1.599])
        for blocks, algorithm, time in changes:
            with self.changed(blocks, self.small, algorithm, Median(time, 9, {})):
                found = verdict(self.results, "allreduce, 8 ranks, up to 16")
                self.assertEqual((found.status, found.figure), (Status.MISSED, "1.599x"))
                self.assertIn("bfloat16, in place, 8 ranks, 4 KiB; 1 of 48 points miss", found.detail)

    def test_a_missing_rival_or_too_few_repetitions_leave_a_target_unmeasured(self) -> None:
        for algorithm, median in product((SYMMETRIC, DEFAULT, "ar_lsa.auto"), (None, Median(20, 4, {}))):
            with self.changed("our", self.small, algorithm, median):
                for subject in ("allreduce, 8 ranks, up to 16", "allreduce, 8 ranks, geometric"):
                    self.assertIs(verdict(self.results, subject).status, Status.NOT_MEASURED)

    def test_three_percent_slower_at_one_point_is_a_miss_and_one_percent_is_not(self) -> None:
        call = Call("alltoallv", 3, GIB, op="none", keys="spread:hot-pair", graph=False)
        for nccl, status in ((3 / 1.01, Status.MET), (3 / 1.03, Status.MISSED)):
            with self.changed("own", call, DEFAULT, Median(nccl, 9, {})):
                self.assertIs(verdict(self.results, "alltoallv, 2, 3").status, status)

    def test_each_mode_is_judged_by_its_own_runs(self) -> None:
        subjects = {"_between": "a kernel between", "_cold": "cold", "": "stream or graph"}
        for mode, subject in subjects.items():
            with self.changed(4, plain_call("allgather", 3, KIB), SYMMETRIC, Median(2.9, 9, {}), mode):
                (missed,) = (one for one in all_targets() if one.judge(self.results).status is Status.MISSED)
                self.assertTrue(missed.subject.endswith(subject), missed.subject)

    def test_the_copy_is_held_against_our_slower_run_and_only_on_a_shared_gpu(self) -> None:
        with self.changed("our", Call("allreduce", 4, 256 * MIB), "ar_lsa.auto", Median(3.06, 9, {})):
            found = verdict(self.results, "allreduce, 4 ranks, 256")
        self.assertEqual((found.status, found.figure), (Status.MISSED, "94.1%"))
        apart = Results(NOWHERE, "h100x8")
        apart.shares_gpu = False
        self.assertIs(verdict(apart, "allreduce, 4 ranks, 256").status, Status.NOT_APPLICABLE)

    def test_types_memory_and_wall_time_miss_on_the_right_side(self) -> None:
        results = Results(NOWHERE, "h100")
        slow = Call("allreduce", 8, 64 * MIB, "int8", "avg")
        large = plain_call("reduce", 2, GIB)._replace(keys="memory:plain", graph=False)
        footprint = {"scratch_bytes": 40.0 * MIB, "device_bytes": 64.0 * MIB}
        float_sum = {Call("allreduce", 8, 64 * MIB): {"ar_lsa.auto": Median(400, 9, {})}}
        results.runs = {
            "types": Run({}, float_sum | {slow: {"ar_lsa.auto": Median(500, 9, {})}}),
            "memory_2_ranks": Run({}, {large: {"reduce.auto": Median(1, 1, footprint)}}),
            "perf": Run({}, others={PERF_ROW: Median(15.1e6, 1, {})}),
        }
        for subject, figure in (
            ("allreduce, 8 ranks, 64 MiB, every", "80.0%"),
            ("device", "64.0 MiB"),
            ("`all", "15.1 s"),
        ):
            found = verdict(results, subject)
            self.assertEqual((found.status, found.figure), (Status.MISSED, figure))

    def test_the_fused_norm_and_the_team_meet_their_rivals_at_their_best(self) -> None:
        results = Results(NOWHERE, "h100")
        full = Call("allreduce_rmsnorm", 8, MIB, "bfloat16", keys="hidden:8192")
        for blocks, ours, nccl in ("own", 10, 20), ("our", 9, 13):
            results.runs[norm_name(8, blocks)] = Run({})
            results.runs[norm_name(8, blocks)].medians = {
                full: {
                    "ar_rmsnorm.auto": Median(ours, 9, {}),
                    DEFAULT: Median(50, 9, {}),
                    SYMMETRIC: Median(nccl, 9, {}),
                },
                full._replace(keys="hidden:8192/with:residual=sharded"): {"ar_rmsnorm.auto": Median(ours, 9, {})},
                full._replace(collective="allreduce"): {"ar_lsa.auto": Median(ours - 2, 9, {})},
            }
        results.runs[norm_name(8, 4)] = Run({}, {full: {SYMMETRIC: Median(12, 9, {})}})
        small = Call("allreduce", 4, KIB)
        run = results.runs["nvshmem"] = Run({}, {small: {"shmem_reduce.auto": Median(4, 9, {})}})
        for algorithm, keys in NVSHMEM_FORMS:
            median = Median(7 if keys == "blocks:4" else 30, 9, {})
            run.medians.setdefault(small._replace(keys=keys), {})[f"nvshmem_baseline.{algorithm}"] = median
        for subject, figure in (
            ("fused norm, 8 ranks, 1 to", "1.20x"),
            ("fused norm, 8 ranks, sharded", "1.43x"),
            ("team allreduce, 4 processes, up to 64 KiB", "1.75x"),
        ):
            found = verdict(results, subject)
            self.assertEqual((found.status, found.figure), (Status.MISSED, figure))


class Planning(unittest.TestCase):
    def test_the_machine_names_its_files_and_sets_nccls_blocks(self) -> None:
        context = {"device": "cuda", "device_name": "NVIDIA H100 80GB HBM3", "processors_per_device": "132"}
        self.assertEqual(machine_from(context | {"ranks_per_device": "8"}), H100)
        apart = machine_from(context | {"ranks_per_device": "1"})
        self.assertEqual((apart.name, apart.blocks(8), H100.blocks(8)), ("h100x8", 64, 16))
        assert (steps := PARTS["nccl-3"].steps) is not None
        own, ours, *few = steps(Plan(H100))
        self.assertEqual([step.variables["NCCL_SYM_CTAS"] for step in few], ["4", "8"])
        self.assertEqual(own.variables, {"NCCL_GRAPH_MIXING_SUPPORT": "0"})
        self.assertEqual([ours.variables[f"NCCL_{name}"] for name in ("SYM_CTAS", "MAX_P2P_NCHANNELS")], ["44", "32"])
        self.assertIn("ar_multimem", steps(Plan(apart))[0].flags)

    def test_collrun_plans_every_point_of_every_target(self) -> None:
        """The CPU has no graphs, NCCL, NVSHMEM or counters, so those are filled in."""
        results = Results(NOWHERE, "h100")
        counters = dict.fromkeys(("percent_of_limit", "scratch_bytes", "device_bytes"), 1)
        for step in (step for part in PARTS.values() if part.steps for step in part.steps(Plan(H100))):
            flags = " ".join(step.flags).replace("--plugin nccl_baseline", "").replace("--algo nccl_baseline.*", "")
            flags = flags.replace("|[.]auto/", "").replace(NVSHMEM_FLAGS, "").replace("--mps", "")
            command = [COLLRUN, *flags.replace("cuda", "cpu").split(), "--benchmark_list_tests"]
            run = results.runs[step.name] = Run({})
            graphs = (
                {"0,1": ("/graph", ""), "1": ("/graph",)}[flags.split("-G ")[1].split()[0]] if "-G" in flags else [""]
            )
            for name, graph in product(subprocess.check_output(command, text=True).split(), graphs):
                add_row(run, row(name.removesuffix("/manual_time").replace("/bytes:", f"{graph}/bytes:"), 1) | counters)
            for rivals in run.medians.values() if "nccl" in step.name else []:
                rivals |= dict.fromkeys((DEFAULT, SYMMETRIC), Median(1, 9, {}))
        medians = results.runs["nvshmem"].medians
        for call, (algorithm, keys) in product(list(medians), NVSHMEM_FORMS):
            medians.setdefault(call._replace(keys=keys), {})[f"nvshmem_baseline.{algorithm}"] = Median(1, 9, {})
        has_every_type = any(call.type == "double" for call in results.runs["types"].medians)
        for target in all_targets():
            if PARTS[target.parts[0]].steps:
                missing = [where for where, value in target.points(results).items() if value is None]
                self.assertEqual([where for where in missing if has_every_type or " float," in where], [])


class Files(unittest.TestCase):
    name = "allreduce/{}/float/sum/out/ranks:8/graph/bytes:1048576"

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def write_race(self, machine: str, ours: float) -> None:
        times = {"ar_lsa.auto": ours, DEFAULT: 50, SYMMETRIC: 14}
        rows = [row(self.name.format(algorithm), time) for algorithm, time in times.items()]
        context = {"ranks_per_device": "1" if "x" in machine else "8"}
        for blocks, mode in product(BLOCKS, ("", "_between")):
            path = self.folder / f"{machine}_{race_name(8, blocks, mode)}.json"
            write_compact({"context": context, "benchmarks": rows}, path)

    def test_a_compact_file_keeps_the_medians_the_failures_and_the_chosen_detail(self) -> None:
        aggregates = ("mean", "median", "stddev", "cv")
        rows = [row(self.name.format(name), 1.23456789, kind) for name in ("a.auto", "b.auto") for kind in aggregates]
        rows.append({"name": "broken", "error_occurred": True})
        write_compact({"context": {}, "benchmarks": rows}, path := self.folder / "run.json", "/a.auto/")
        kept = [one.get("aggregate_name") for one in json.loads(path.read_text())["benchmarks"]]
        self.assertEqual(kept, ["mean", "median", "stddev", "median", None])
        self.assertAlmostEqual(read_run(path).medians[Call("allreduce", 8, MIB)]["b.auto"].microseconds, 1.2346)
        self.assertEqual(read_run(path).failures, ["broken"])

    def test_the_exit_code_tells_a_miss_from_a_gap_and_from_a_broken_file(self) -> None:
        for ours, code in ((6, 5), (10, 8)):
            self.write_race("h100", ours)
            done = suite("--judge", "h100", "--results", self.folder)
            self.assertEqual(done.returncode, code, done.stdout + done.stderr)
            self.assertNotRegex(done.stdout, "(?m)^met")
        for text in ("", "[]", '{"context": {}, "benchmarks": [{"name": 1}]}'):
            (self.folder / "h100_types.json").write_text(text)
            done = suite("--judge", "h100", "--results", self.folder)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, "^suite: .*h100_types.json.*Run its part again.\n$")
        self.assertEqual(suite("nccl-5").returncode, 6)

    def test_results_from_eight_gpus_fill_their_column(self) -> None:
        (bench := self.folder / "bench").mkdir()
        shutil.copy(BENCH / "README.md", bench)
        shutil.copy(BENCH.parent / "README.md", self.folder)
        self.write_race("h100", 7)
        self.write_race("h100x8", 10)
        update_readme(bench, self.folder, NOWHERE)
        text = (bench / "README.md").read_text()
        self.assertIn("| allreduce | 1 MiB | 7.00 | 14.0 | 50.0 | 2.00x |  | 10.0 (1.40x) |", text)
        self.assertIn("| allreduce | a kernel between |  |  |  | 7.00 (2.00x) |", text)
        self.assertIn("| 1.40x, **missed** |", text)
        self.assertTrue(ElementTree.parse(bench / "eight_gpus.svg").findall("{*}g/{*}polyline"))
        self.assertIn("| back to back |  |  |  | 7.00 / 14.0 (**2.00x**) |  |", (self.folder / "README.md").read_text())

    def test_without_a_gpu_no_gpu_target_is_listed(self) -> None:
        done = suite("types", "--collrun", COLLRUN, "--results", self.folder, CUDA_VISIBLE_DEVICES="")
        self.assertEqual((done.returncode, done.stdout), (5, "== types needs a GPU\n"), done.stderr)

    def test_a_run_that_is_cut_off_keeps_its_rows_and_meets_no_target(self) -> None:
        context = {"device": "cuda", "device_name": "H100", "ranks_per_device": "8", "processors_per_device": "132"}
        (stand_in := self.folder / "collrun").write_text(
            f"#!/bin/sh\ncase $* in *--validate-only*) echo '{json.dumps({'context': context})}'; exit;; esac\n"
            "for last; do :; done\n"
            '"$REAL" --device cpu --plugin ar_lsa --algo auto --sizes 8 --min-time 0 "$last"\n'
            "kill $PPID; exec sleep 100\n"
        )
        stand_in.chmod(0o755)
        self.write_race("h100", 7)
        done = suite("nccl-8", "types", "--collrun", stand_in, "--results", self.folder, REAL=COLLRUN)
        self.assertEqual(done.returncode, 5, done.stdout + done.stderr)
        self.assertRegex(done.stdout, "nccl-8 was cut off after .*\n== types was not started")
        results = Results(self.folder, "h100")
        self.assertEqual([name for name in results.runs if "between" not in name], ["nccl_8_ranks_own_blocks"])
        self.assertIn(Call("allreduce", 2, 8, graph=False), results.runs["nccl_8_ranks_own_blocks"].medians)


if __name__ == "__main__":
    unittest.main()
