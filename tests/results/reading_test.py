"""What `compare` and `report` accept as a result file, and what they say of the rest."""

import json
import os
import re
from pathlib import Path

from result_files import STORED, ResultsTest, aggregates, case, repetitions, result_file, steady

ROWS = repetitions(case(), steady(10))
GOOD = result_file(ROWS)


class ReadingResults(ResultsTest):
    def assert_refused(self, name: str, cause: str) -> None:
        self.write("page.html", "earlier")
        for words in (["compare", self.write("good.json", GOOD), name], ["report", name, "-o", "page.html"]):
            self.assertRegex(self.collrun(*words, status=1), f"cannot read {re.escape(name)}: .*{re.escape(cause)}")
        self.assertEqual((self.folder / "page.html").read_text(), "earlier")

    def test_a_file_of_format_1_opens_for_ever(self) -> None:
        printed = self.collrun("compare", STORED, STORED, status=7)
        self.assertIn("6 cases: 3 within noise, 2 not timed, 1 FAILED.", printed)
        self.collrun("report", STORED, "-o", "page.html")
        self.assertIn("wrong_data.simple", (self.folder / "page.html").read_text())

    def test_an_unusable_file_is_named_with_the_cause_and_the_page_stays(self) -> None:
        causes = {
            " \r\n": "it is empty",
            '{\n "a": oops}': "not JSON at line 2, column 7",
            GOOD + "\0more": "not JSON",
            GOOD + GOOD: "not JSON",
            '{"a": 1, "a": 2}': 'the key "a" twice',
            "[" * 65 + "]" * 65: "limit of 64 levels",
            '{"a":' * 100_000: "limit of 64 levels",
            "[" * 64 + "]" * 64: "not a collrun result file",
            '{"context": {"date": "today"}, "benchmarks": []}': "not a collrun result file",
            '{"context": 3}': "not a collrun result file",
            result_file(ROWS, {"collrun_format": "2"}): "Upgrade collrun",
            result_file([]): "no rows",
            result_file([], untimed=[{"name": case()}]): "--validate-only",
            result_file(repetitions("BM_sort/8", [1])): "no rows that are cases",
            result_file([ROWS[0] | {"real_time": "1"}]): "benchmarks[0].real_time is not a number",
            result_file([ROWS[0], ROWS[0] | {"name": 7}]): "benchmarks[1].name is not text",
            result_file([ROWS[0] | {"time_unit": "h"}]): "time_unit",
            result_file(ROWS, benchmarks={}): "not a list",
            result_file(ROWS, notes=[1]): "not text",
            result_file(ROWS, skipped=[[]]): "skipped[0] is not an object",
        }
        for content, cause in causes.items():
            self.assert_refused(self.write("bad.json", content), cause)
        self.assert_refused("absent.json", "No such file")
        self.assert_refused(".", "it is a folder")

    def test_a_file_cut_anywhere_is_cut_short(self) -> None:
        whole = STORED.read_bytes().rstrip()
        for length in range(1, len(whole), len(whole) // 15):
            self.assert_refused(self.write("cut.json", whole[:length]), "cut short")

    def test_a_file_or_stream_past_the_limit_is_refused(self) -> None:
        os.truncate(self.folder / self.write("huge.json", GOOD), (256 << 20) + 1)
        self.assert_refused("huge.json", "limit of 256 MiB")
        self.assertIn("limit of 256 MiB", self.collrun("compare", "/dev/zero", STORED, status=1))

    def test_every_way_of_saving_reads_alike(self) -> None:
        text = json.dumps(json.loads(result_file(ROWS, {"device_name": "é € 😀"})), indent=1, ensure_ascii=False)
        expected = self.collrun("compare", self.write("run.json", text), "run.json")
        self.assertIn("é € 😀", expected)
        for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
            for mark in ("", "\ufeff"):
                self.write("run.json", (mark + text.replace("\n", "\r\n")).encode(encoding))
                self.assertEqual(self.collrun("compare", "run.json", "run.json"), expected)
        self.write("run.json", text.encode().replace("é".encode(), b"\xe9"))
        self.assertEqual(self.collrun("compare", "run.json", "run.json"), expected.replace("é", "\ufffd"))
        piped = self.execute("sh", "-c", 'cat run.json | "$0" compare /dev/stdin run.json', self.build / "bin/collrun")
        self.assertIn("1 within noise", piped)

    def test_nan_is_harmless_in_a_counter_and_a_failure_as_a_time(self) -> None:
        for figure in (float("nan"), float("inf"), -float("inf"), 0, -1):
            self.assertIn("1 within noise", self.compare(ROWS, repetitions(case(), steady(10), busbw_GBps=figure)))
            self.assertIn("1 FAILED", self.compare(ROWS, ROWS + repetitions(case(), [figure]), status=7))

    def test_units_aggregates_and_later_libraries_keys_are_understood(self) -> None:
        for unit, scale in {"ns": 1e3, "ms": 1e-3, "s": 1e-6}.items():
            rows = repetitions(case(), steady(20 * scale), time_unit=unit, from_the_future={"a": []})
            self.assertRegex(self.compare(aggregates(case(), steady(10)), rows), r"10\.0+ +20\.0+ +\+100\.0% .* slower")
        skipped = repetitions(case(), [0], skipped=True, skip_message="no luck")
        self.assertIn("no luck", self.compare(ROWS, skipped, status=7))
        self.assertIn("left out of new.json: 1 name", self.compare(ROWS, ROWS + repetitions("BM_sort/8", [1])))

    def test_the_page_never_replaces_an_input(self) -> None:
        (self.folder / "link").symlink_to(self.write("run.json", GOOD))
        for output in ("run.json", "link"):
            self.assertIn("input", self.collrun("report", "run.json", "-o", output, status=6))
        self.assertEqual((self.folder / "run.json").read_text(), GOOD)

    def test_google_benchmarks_compare_py_reads_our_files(self) -> None:
        script = Path("/usr/share/benchmark/compare.py")
        if not script.exists() or not Path("/usr/lib/python3/dist-packages/scipy").exists():
            self.skipTest("needs the packages libbenchmark-tools and python3-scipy")
        run = "--plugin ar_lsa --algo vector --device cpu --sizes 0,1K --min-time 0.001 --benchmark_repetitions=3"
        self.collrun(*run.split(), "--benchmark_out=old.json")
        file = json.loads((self.folder / "old.json").read_text())
        for row in file["benchmarks"]:
            row["real_time"] *= 2
        self.write("new.json", json.dumps(file))
        printed = self.execute("/usr/bin/python3", "-B", script, "--no-color", "benchmarks", "old.json", "new.json")
        self.assertRegex(printed, r"bytes:1024/manual_time_median +\+1\.0000 ")
        self.assertIn("U Test, Repetitions: 3 vs 3", printed)
        self.assertIn("1 case", self.collrun("compare", "old.json", "new.json", "--benchmark_filter=bytes:1024/"))
