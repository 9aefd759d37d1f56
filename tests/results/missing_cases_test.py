"""`collrun compare --baseline` where the algorithm or the baseline declined cases."""

from result_files import GATE, ResultsTest, Row, case, result_file, timed

RACE = ("--algo", "mine.ring", "--baseline", "nccl.*")


def sweep(algorithm: str, types: str = "float half", sizes: tuple[int, ...] = (8, 16), keys: str = "") -> list[Row]:
    names = [case(size, algorithm, keys, f"{name}/sum/out/ranks:2") for name in types.split() for size in sizes]
    return [row for name in names for row in timed(10, name)]


def skips(*algorithms: str) -> list[dict[str, object]]:
    return [{"algorithms": algorithms, "reason": "it has no kernel for that"}]


MINE, NCCL = sweep("mine.ring"), sweep("nccl.default")


class MissingCases(ResultsTest):
    def race(self, rows: list[Row], skipped: list[str], *flags: str, status: int = 0) -> str:
        run = self.write("run.json", result_file(rows, skipped=skips(*skipped)))
        return self.collrun("compare", run, *flags, status=status)

    def test_what_either_side_declined_is_missing_in_one_file_and_between_two(self) -> None:
        for mine, nccl, declining, count in (
            (sweep("mine.ring", "float"), NCCL, "mine.ring", 2),
            (sweep("mine.ring", sizes=(8,)), NCCL, "mine.ring", 2),
            ([], NCCL, "mine.ring", 4),
            (MINE, sweep("nccl.default", "float"), "nccl.default", 2),
            (MINE, sweep("nccl.default", sizes=(8,)), "nccl.default", 2),
            (MINE, [], "nccl.default", 4),
        ):
            other = sweep("other.tree")
            forms = (
                [self.write("run.json", result_file(mine + nccl, skipped=skips(declining)))],
                [
                    self.write("old.json", result_file(nccl + other, skipped=skips(declining))),
                    self.write("new.json", result_file(mine + other, skipped=skips(declining))),
                ],
            )
            for files in forms:
                for flags, status in (((), 7), (GATE, 8)):
                    printed = self.collrun("compare", *files, *RACE, *flags, status=status)
                    self.assertIn(f"{count} MISSING", printed)
                    self.assertRegex(printed, f"{declining} in .*: it has no kernel for that")

    def test_an_algorithm_that_only_the_old_file_has_is_missing(self) -> None:
        for glob in ("mine.ring", "mine.*"):
            flags = "--algo", glob, "--baseline", "nccl.*", *GATE
            self.assertIn("4 MISSING", self.compare(MINE + NCCL, NCCL + sweep("mine.tree"), *flags, status=8))

    def test_a_skipped_algorithm_is_missing_beside_others_that_ran(self) -> None:
        rows, skipped, baseline = MINE + NCCL, ["mine.tree"], ("--baseline", "nccl.*")
        for globs in ("mine.*", "ring,tree"):
            self.assertIn("4 MISSING", self.race(rows, skipped, "--algo", globs, *baseline, *GATE, status=8))
        self.assertIn("mine.tree", self.race(rows, skipped, *baseline, *GATE, status=8))
        self.assertIn("mine.tree", self.race(rows, skipped, *baseline))
        self.assertNotIn("mine.tree", self.race(rows, skipped, *RACE, *GATE))

    def test_a_declined_launch_mode_is_missing(self) -> None:
        rows = MINE + NCCL + sweep("nccl.default", keys="/graph")
        self.assertIn("4 MISSING", self.race(rows, [], *RACE, status=7))
        self.assertIn("4 MISSING", self.race(rows, ["mine.ring"], "--baseline", "nccl.*", status=7))

    def test_each_glob_must_match(self) -> None:
        for algorithms, baselines in (("typo", "nccl.*"), ("ring,typo", "nccl.*"), ("ring", "nccl.*,typo")):
            flags = "--algo", algorithms, "--baseline", baselines, *GATE
            self.assertIn("'typo' matches no case", self.race(MINE + NCCL, [], *flags, status=6))

    def test_the_filter_leaves_out_a_missing_case_by_the_name_that_it_would_have(self) -> None:
        rows = sweep("mine.ring", "float", keys="/blocks:2/offset:4/warps:1/graph")
        rows += sweep("nccl.default", keys="/offset:4/graph")
        self.race(rows, [], *RACE, *GATE, status=8)
        for text in ("float", "-mine.ring/half/sum/out/ranks:2/blocks:2/offset:4/warps:1/graph/bytes"):
            self.race(rows, [], *RACE, *GATE, f"--benchmark_filter={text}")

    def test_nothing_is_missing_in_another_collective_or_beside_a_second_baseline(self) -> None:
        reduce = timed(10, case(8, "nccl.default").replace("allreduce", "reduce"))
        self.race(MINE + NCCL + reduce, [], *RACE, *GATE)
        self.assertIn("nccl.symmetric", self.race(MINE + NCCL, ["nccl.symmetric"], *RACE, *GATE))
        self.assertIn("1 new", self.race(MINE + NCCL + reduce, [], "--baseline", "ring", *GATE))

    def test_a_tuned_run_needs_one_winner_at_each_size(self) -> None:
        def winner(algorithm: str, size: int) -> list[Row]:
            return timed(5, case(size, algorithm), label="validated; tuned")

        rows = sweep("nccl.default", "float") + winner("mine.ring", 8)
        self.race(rows + winner("mine.tree", 16), [], "--baseline", "nccl.*", *GATE)
        self.assertIn("1 MISSING", self.race(rows, [], "--baseline", "nccl.*", *GATE, status=8))

    def test_a_real_runs_declined_size_is_missing(self) -> None:
        run = "--plugin ar_lsa --algo ll,vector --device cpu --sizes 1K,64M --min-time 0 --benchmark_out=run.json"
        self.collrun(*run.split())
        for algorithm, baseline in (("ll", "vector"), ("vector", "ll")):
            printed = self.collrun("compare", "run.json", "--algo", algorithm, "--baseline", baseline, status=7)
            self.assertIn("1 MISSING", printed)
