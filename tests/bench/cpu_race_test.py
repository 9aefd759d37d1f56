"""How bench/suite judges the race against Open MPI, on made-up results."""

import json
import tempfile
import unittest
from itertools import product
from pathlib import Path

from cpu_race import GROWTH_SIZES, MPI, MPI_RUNS, cpu_report
from saved_runs import KIB, MIB, SuiteError
from targets import COLLECTIVES, powers_of_two

OURS = {name: f"{name}.auto" for name in COLLECTIVES} | {"allreduce": "ar_lsa.auto", "alltoall": "alltoallv.auto"}


class CpuRace(unittest.TestCase):
    """Unless a test says otherwise, we take 1 us for each KiB, and MPI takes 3."""

    def setUp(self) -> None:
        self.timing, self.repetitions = "on rewritten buffers", 9
        self.times: dict[str, dict[tuple[str, str, int], float]] = {name: {} for name in (*MPI_RUNS, "growth")}
        for run, collective, size in product(MPI_RUNS, COLLECTIVES, powers_of_two(8, 64 * MIB)):
            self.times[run] |= {
                (collective, OURS[collective], size): size / KIB,
                (collective, MPI, size): 3 * size / KIB,
            }
        for collective, size in product(COLLECTIVES, GROWTH_SIZES):
            self.times["growth"][collective, OURS[collective], size] = size / KIB

    def report(self) -> tuple[str, bool]:
        with tempfile.TemporaryDirectory() as folder:
            for run, times in self.times.items():
                common = {"run_type": "aggregate", "aggregate_name": "median", "time_unit": "us"}
                rows = [
                    common
                    | {"name": f"{collective}/{algorithm}/float/sum/out/ranks:2/bytes:{size}/manual_time_median"}
                    | {"iterations": self.repetitions, "real_time": time}
                    for (collective, algorithm, size), time in times.items()
                ]
                file = {"context": {"timing": self.timing}, "benchmarks": rows}
                Path(folder, f"cpu_{run}.json").write_text(json.dumps(file), encoding="utf-8")
            return cpu_report(f"{folder}/cpu")

    def test_a_race_won_everywhere_meets_every_target(self) -> None:
        text, met = self.report()
        self.assertTrue(met)
        self.assertIn("| allreduce, geometric mean | 2.5x Open MPI | 3.00x, met |", text)
        self.assertIn("| reduce, 320 MiB over 32 MiB | at most 12x the time | 10.0x, met |", text)

    def test_one_size_lost_in_any_run_is_a_miss(self) -> None:
        for run in MPI_RUNS:
            self.setUp()
            self.times[run]["reduce", MPI, 4 * KIB] = 3.6
            text, met = self.report()
            self.assertFalse(met)
            self.assertIn("0.90x at 4 KiB, **missed**", text)

    def test_a_run_that_is_slow_for_both_sides_changes_nothing(self) -> None:
        self.times[MPI_RUNS[0]] = {case: 10 * time for case, time in self.times[MPI_RUNS[0]].items()}
        self.assertIn("| allreduce, geometric mean | 2.5x Open MPI | 3.00x, met |", self.report()[0])

    def test_steep_growth_is_a_miss(self) -> None:
        self.times["growth"]["alltoallv", "alltoallv.auto", GROWTH_SIZES[1]] *= 1.3
        text, met = self.report()
        self.assertFalse(met)
        self.assertIn("13.0x, **missed**", text)

    def test_a_missing_size_is_refused(self) -> None:
        for run in MPI_RUNS:
            del self.times[run]["allreduce", MPI, MIB]
        self.assertRaisesRegex(SuiteError, "lack a time for allreduce at 1 MiB", self.report)

    def test_few_repetitions_are_refused(self) -> None:
        self.repetitions = 8
        self.assertRaisesRegex(SuiteError, "lack a time", self.report)

    def test_buffers_that_were_not_rewritten_are_refused(self) -> None:
        self.timing = "back to back"
        self.assertRaisesRegex(SuiteError, "rewritten buffers", self.report)


if __name__ == "__main__":
    unittest.main()
