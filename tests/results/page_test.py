"""The page of `collrun report`, in a real browser. Chromium is slow to start, so the checks share one."""

from browser import PROGRAM, Browser
from result_files import STORED, ResultsTest, Row, case, failure, repetitions, result_file, steady

HOSTILE = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>&amp;{{runs}}\u2028"


def sweep(algorithm: str, times: list[float], label: str = "validated", keys: str = "") -> list[Row]:
    sizes = zip((1 << 10, 1 << 15, 1 << 20), times, strict=True)
    return [
        row
        for size, time in sizes
        for row in repetitions(case(size, algorithm, keys), steady(time, 3), busbw_GBps=size / time / 1e3, label=label)
    ]


def at_sizes(algorithm: str, sizes: list[int], time: float = 1) -> list[Row]:
    return [row for size in sizes for row in repetitions(case(size, algorithm), [time], busbw_GBps=size / time)]


POWERS = [1 << power for power in range(8)]
RACE = sweep("mine.ring", [2, 20, 200]) + sweep("nccl.default", [8, 30, 100])


class ReportPage(ResultsTest):
    def show(self, *files: str, width: int = 1280, theme: str = "light") -> Browser:
        self.collrun("report", *files, "-o", "page.html")
        self.browser.open(self.folder / "page.html", width, theme)
        return self.browser

    def test_the_page_in_chromium(self) -> None:
        if PROGRAM is None:
            self.skipTest("needs chromium")
        self.browser = Browser()
        self.addCleanup(self.browser.close)
        for check in (name for name in dir(self) if name.startswith("check_")):
            with self.subTest(check):
                getattr(self, check)()
                self.assertEqual(self.browser.problems(), [])
                self.assertNotRegex(self.browser.each("main", "one.innerHTML")[0], "NaN|undefined|Infinity")

    def check_axes_are_logarithmic_and_winners_right(self) -> None:
        page = self.show(self.write("run.json", result_file(RACE)))
        line = page.each("#latency .series:not(.baseline) .line", "one.getAttribute('d')")[0]
        for first, middle, last in zip(*(map(float, place.split()) for place in line[1:].split("L")), strict=True):
            self.assertAlmostEqual(middle, (first + last) / 2, delta=0.11)
            self.assertGreater(abs(last - first), 100)
        self.assertEqual(page.texts("#winners .series text"), ["mine.ring", "2 sizes", "nccl.default", "1 size"])
        self.assertEqual(page.texts("#sizes tbody tr")[0], "1 KiB mine.ring 0.512 GB/s 4.00× 2.00 µs 8.00 µs")
        self.assertEqual(page.texts("h1, .notice"), ["Test GPU"])
        page.mouse("#legend button", click=True)
        self.assertEqual(len(page.texts("#latency .line")), 1)

    def check_sizes_are_in_tokens_where_all_are_whole_rows(self) -> None:
        for sizes, first in ([1, 8, 64], "1 token"), ([0.5, 8, 64], "5760 B"):
            names = [case(int(tokens * 2880 * 4), keys="/hidden:2880") for tokens in sizes]
            rows = [row for name in names for row in repetitions(name, [1], busbw_GBps=1)]
            page = self.show(self.write("run.json", result_file(rows)))
            self.assertEqual(page.texts("#latency text.size")[0], first)
            self.assertEqual(page.texts("#sizes tbody td")[0], first)

    def stretches(self, figure: str) -> list[list[int]]:
        """For each line, in the legend's order, the number of points in each unbroken part."""
        paths = self.browser.each(f"{figure} .line", "one.getAttribute('d')")
        return [[part.count("L") + 1 for part in path.split("M")[1:]] for path in reversed(paths)]

    def check_a_size_that_an_algorithm_lacks_is_a_gap_in_every_chart(self) -> None:
        rows = at_sizes("mine.ring", [1, 2, 8, 64, 128]) + failure(case(32)) + at_sizes("nccl.default", POWERS, 9)
        page = self.show(self.write("run.json", result_file(rows)))
        for figure in ("#latency", "#bandwidth"):
            self.assertEqual(self.stretches(figure), [[2, 1, 2], [8]])
        self.assertEqual(self.stretches("#speed-up"), [[2, 1, 2]])
        self.assertEqual(len(page.texts("#winners .bar")), 5)

    def check_gaps_show_without_a_rival_at_those_sizes(self) -> None:
        skipped = [{"algorithms": ["mine.ring"], "reason": "too large"}]
        halves = [row for size in (3, 5, 11) for row in repetitions(case(size, call="half/sum/out/ranks:2"), [1])]
        for rows, skips, stretches in (
            (at_sizes("mine.ring", [1, 2, 4, 32, 64]), [], [3, 2]),
            (at_sizes("mine.ring", [10, 20, 30, 60, 70]), [], [3, 2]),
            (at_sizes("mine.ring", [1, 2, 64]), skipped, [2, 1]),
            (at_sizes("mine.ring", [3, 11]) + halves, [], [1, 1]),
            (at_sizes("mine.ring", [1, 2, 64]), [], [3]),
            (at_sizes("mine.ring", POWERS), skipped, [8]),
        ):
            page = self.show(self.write("run.json", result_file(rows, skipped=skips)))
            self.assertEqual(self.stretches("#latency"), [stretches])
            self.assertEqual(len(page.texts("#winners .bar")), len(stretches))

    def check_another_files_sizes_make_gaps_except_in_a_coarser_sweep(self) -> None:
        fine = self.write("fine.json", result_file(at_sizes("mine.ring", POWERS)))
        for sizes, stretches in (([1, 4, 16, 64], [4]), ([1, 2, 64], [2, 1])):
            self.show(fine, self.write("other.json", result_file(at_sizes("mine.ring", sizes, 9))))
            self.assertEqual(self.stretches("#latency"), [[8], stretches])

    def check_a_lone_point_among_dense_ones_has_a_marker(self) -> None:
        sizes = range(1000, 1400)
        rows = at_sizes("mine.ring", [size for size in sizes if size not in (1200, 1202, 1204)])
        page = self.show(self.write("run.json", result_file(rows + at_sizes("nccl.default", list(sizes), 9))))
        line, markers = page.each("#latency .series:not(.baseline) path", "one.getAttribute('d')")
        lone = [part for part in line.split("M")[1:] if "L" not in part]
        self.assertEqual([f"M{place}m" in markers for place in lone], [True, True])

    def check_values_appear_by_mouse_and_keyboard(self) -> None:
        page = self.show(self.write("run.json", result_file(RACE)))
        page.mouse("#bandwidth .plot", 0.95)
        rows = ["nccl.default 100 µs ±1.0% 10.5 GB/s 1.00×", "mine.ring 200 µs ±1.0% 5.24 GB/s 0.50×"]
        self.assertEqual(page.texts("#tooltip tr")[1:], rows)
        page.mouse("h1")
        self.assertEqual(page.each("#tooltip", "one.hidden"), [True])
        page.each("#latency .plot", "one.focus()")
        for key, size in (("Home", "1 KiB"), ("ArrowRight", "32 KiB")):
            page.call("Input.dispatchKeyEvent", type="keyDown", key=key)
            self.assertEqual(page.texts("#tooltip:not([hidden]) th.left"), [size])

    def check_a_dark_phone_fits_and_answers_touch(self) -> None:
        page = self.show(str(STORED), width=360, theme="dark")
        page.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[page.place("#latency .plot", 0.95)])
        page.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        page.settle()
        self.assertIn("FAILED", page.texts("#tooltip:not([hidden])")[0])
        self.assertEqual(page.each("html", "one.scrollWidth <= one.clientWidth"), [True])
        self.assertEqual(page.texts("#sizes tbody tr")[0], "0 B – – – validated validated")
        dark = page.each("body", "getComputedStyle(one).backgroundColor")
        self.assertEqual(dark, ["rgb(14, 17, 22)"])
        page.mouse("#theme", click=True)
        self.assertNotEqual(page.each("body", "getComputedStyle(one).backgroundColor"), dark)

    def check_doubtful_figures_are_labelled(self) -> None:
        rows = sweep("a.b", [1, 2, 3], "validated; emulated") + sweep("a.c", [2, 2, 2], "validated; lossy, within 0.1")
        page = self.show(self.write("run.json", result_file(rows, {"ranks_per_device": "2", "incomplete": "a crash"})))
        self.assertEqual(page.texts(".notice b"), ["Incomplete.", "Shared GPU.", "Emulated.", "Lossy."])
        self.assertEqual(page.texts("#legend .caution"), ["emulated", "lossy"])
        self.assertIn("No baseline", page.texts("#speed-up")[0])

    def check_files_share_charts_and_only_like_baselines_count(self) -> None:
        files = [
            self.write("old.json", result_file(RACE + sweep("mine.ring", [7, 7, 7], keys="/graph"))),
            self.write("new.json", result_file(sweep("mine.ring", [1, 10, 50]))),
            self.write("other.json", result_file(sweep("nccl.default", [4, 4, 4]), {"device_name": "Other GPU"})),
        ]
        page = self.show(*files)
        self.assertEqual(page.texts("#legend small"), ["old", "new", "old", "other"])
        self.assertIn("8.00×", page.texts("#sizes tbody tr")[0])
        page.mouse("#Launch-1", click=True)
        self.assertIn("7.00 µs", page.texts("#sizes tbody tr")[0])

    def check_hostile_text_stays_text(self) -> None:
        rows = sweep(HOSTILE, [1, 2, 3], HOSTILE) + sweep("__proto__", [2, 3, 4]) + failure(case(8), HOSTILE)
        skipped = [{"algorithms": [HOSTILE], "reason": HOSTILE}]
        text = result_file(rows, {"device_name": HOSTILE + "é", HOSTILE: HOSTILE}, notes=[HOSTILE], skipped=skipped)
        page = self.show(self.write("<script>\udcff.json", text.encode().replace("é".encode(), b"\xff")))
        page.mouse("#latency .plot", 0.9)
        for selector in ("h1", "#legend", "#tooltip", "#failures pre", "#runs dl", ".remark"):
            self.assertIn(HOSTILE, page.each(selector, "one.textContent")[0], selector)
        self.assertIn("<script>\ufffd.json", page.texts("#runs summary")[0])
        self.assertEqual(page.each("script, img", "one.tagName"), ["SCRIPT", "SCRIPT"])

    def check_ten_thousand_rows_make_a_small_document(self) -> None:
        rows = [row for index in range(2000) for row in failure(case(8, keys=f"/offset:{index}"))]
        for index in range(4000):
            rows[:0] = repetitions(case(index + 1), [index + 1]) + repetitions(case(8, keys=f"/blocks:{index}"), [9])
        page = self.show(self.write("run.json", result_file(rows)))
        page.mouse("#latency .plot", 0.99)
        self.assertEqual(page.texts("#tooltip th.left"), ["4000 B"])
        self.assertLess(page.evaluate("document.querySelectorAll('*').length"), 3000)
        page.mouse("#sizes .pager button:last-child", click=True)
        self.assertEqual(page.texts("#sizes td")[0], "41 B")
