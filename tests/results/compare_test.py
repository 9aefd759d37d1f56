"""The verdicts of `collrun compare`, and its gate."""

import math
import random
import re

from result_files import ResultsTest, Row, aggregates, case, failure, repetitions, result_file, steady

GATE = ("--fail-above", "5")


def timed(microseconds: float, name: str = case(), count: int = 9) -> list[Row]:
    return repetitions(name, steady(microseconds, count))


class Comparing(ResultsTest):
    def test_the_gate_fails_only_beyond_its_bound(self) -> None:
        self.assertRegex(self.compare(timed(10), timed(5), *GATE), r"-50\.0% .* faster")
        self.assertRegex(self.compare(timed(10), timed(10.5), *GATE), r"\+5\.0% .* slower")
        self.assertIn("at 1 KiB: +5.2%", self.compare(timed(10), timed(10.52), *GATE, status=8))
        self.assertIn("1 slower", self.compare(timed(10), timed(20)))

    def test_a_change_within_noise_passes_with_a_warning(self) -> None:
        old, new = (repetitions(case(), [time + shift for time in range(6, 15)]) for shift in (0, 1))
        self.assertIn("warning: 1 case above 5% but within noise", self.compare(old, new, *GATE))

    def test_one_disturbed_repetition_neither_hides_a_change_nor_makes_one(self) -> None:
        self.compare(timed(10), repetitions(case(), [*steady(12, 8), 500]), *GATE, status=8)
        self.assertIn("1 within noise", self.compare(timed(10), repetitions(case(), [*steady(10, 8), 500]), *GATE))

    def test_the_noise_follows_students_distribution(self) -> None:
        # Equal deviations give 2 (count - 1) degrees of freedom, and the cases share a chance of 5%.
        for count, cases, t in ((2, 1, 4.303), (6, 1, 2.228), (6, 5, 3.169), (16, 50, 3.646)):
            rows = [row for size in range(cases) for row in aggregates(case(size + 1), [9, 11] * (count // 2))]
            noise = 100 * math.expm1(t * math.sqrt(2 / (count - 1)) / 10)
            self.assertIn(f" {noise:.1f}%  ", self.compare(rows, rows))
        exact = aggregates(case(), [10] * 4)
        self.assertIn(" 20.2%  ", self.compare(exact, aggregates(case(), [9, 11] * 2)))  # 3 degrees: t is 3.182.

    def test_seeded_noise_raises_few_false_alarms_and_a_real_change_is_found(self) -> None:
        noise = random.Random(8)

        def run(form: int, slow_size: int = 0) -> list[Row]:
            make_rows, count = (repetitions, aggregates)[form % 2], (9, 9, 5)[form % 3]
            times = {size: 13 if size == slow_size else 10 for size in range(1, 21)}
            draws = {size: [time * noise.lognormvariate(0, 0.02) for _ in range(count)] for size, time in times.items()}
            return [row for size in draws for row in make_rows(case(size), draws[size])]

        # At the stated 5%, more than 10 alarms in 90 comparisons have a chance of 0.5%.
        alarms = sum("20 cases: 20 within noise." not in self.compare(run(form), run(form)) for form in range(90))
        self.assertLessEqual(alarms, 10)
        for form in range(12):
            self.assertIn("at 7 B: +", self.compare(run(form), run(form, 7), *GATE, status=8))

    def test_a_failed_or_missing_case_is_a_failure_and_no_speed_up(self) -> None:
        other = timed(10, case(8))
        both = other + timed(10)
        for old, new, cause in (
            (both, other + failure(case()), "1 case failed in new.json"),
            (both, both + failure(case()), "rank 1 is wrong"),
            (other + failure(case()), both, "1 case failed in old.json"),
            (other, other + failure(case()), "1 case failed in new.json"),
            (both, other, "1 case missing from new.json"),
        ):
            for flags, status in (((), 7), (GATE, 8)):
                printed = self.compare(old, new, *flags, status=status)
                self.assertIn(cause, printed)
                self.assertNotIn("faster", printed)
        self.assertIn("1 new", self.compare(other, both, *GATE))
        self.compare(both, other, *GATE, "--benchmark_filter=-bytes:1024/")
        self.write("new.json", result_file(other, untimed=[{"name": case()}]))
        self.assertIn("1 KiB was not timed", self.collrun("compare", "old.json", "new.json", status=7))

    def test_the_gate_refuses_unlike_runs_unless_each_difference_is_allowed(self) -> None:
        files = "compare", self.write("old.json", result_file(timed(10))), "new.json"
        conditions = {"device_name": "device", "sharing": "sharing", "timing": "timing", "incomplete": "incomplete"}
        for key, condition in conditions.items():
            self.write("new.json", result_file(timed(10), {key: "other"}))
            self.assertIn("warning", self.collrun(*files))
            others = ",".join(set(conditions.values()) - {condition})
            self.assertIn(f"--allow {condition}", self.collrun(*files, *GATE, "--allow", others, status=8))
            self.collrun(*files, *GATE, "--allow", condition)

    def test_the_gate_wants_repetitions_and_without_them_judges_the_change_alone(self) -> None:
        for count in (1, 4):
            self.assertIn("--allow repetitions", self.compare(timed(10), timed(10, count=count), *GATE, status=8))
            self.compare(timed(10), timed(10.2, count=count), *GATE, "--allow", "repetitions")
            self.compare(timed(10), timed(11, count=count), *GATE, "--allow", "repetitions", status=8)
        self.compare(timed(10), timed(10, count=5), *GATE)

    def test_algorithms_of_one_file_meet_the_fastest_baseline_of_the_same_call(self) -> None:
        times = {
            case(8): 5,
            case(8, keys="/blocks:2"): 20,
            case(8, "nccl.default"): 10,
            case(8, "nccl.symmetric"): 40,
            case(8, "nccl.default", "/graph"): 1,
            case(8, "nccl.default", "/group:1"): 1,
        }
        rows = [row for name, time in times.items() for row in timed(time, name)]
        run = "compare", self.write("run.json", result_file(rows))
        printed = self.collrun(*run, "--baseline", "nccl.*")
        self.assertEqual(re.findall(r"([-+]\d+)\.0% .* against nccl.default", printed), ["-50", "+100"])
        self.assertIn("+300.0%", self.collrun(*run, "--algo", "ring/blocks:2", "--baseline", "ring", *GATE, status=8))
        self.assertIn("mine.ring/blocks:2", self.collrun(*run, "--baseline", "tree", status=6))
        self.write("run.json", result_file(rows + timed(10, case(16, "nccl.default"))))
        self.assertIn("2 MISSING", self.collrun(*run, "--baseline", "nccl.*", status=7))

    def test_bad_usage_is_refused(self) -> None:
        for flags in (["--fail-above", "nan"], ["--fail-above=-1"], ["--allow", "all"], ["--algo", "x"], ["old.json"]):
            self.compare(timed(10), timed(10), *flags, status=6)
        self.assertIn("--baseline", self.collrun("compare", "old.json", status=6))
        self.assertIn("-o", self.collrun("report", "old.json", status=6))
        self.assertIn("--baseline", self.collrun("report", "old.json", "-o", "page.html", "--baseline", "x", status=6))
