"""usage: tidy.py BUILD_FOLDER...

Runs clang-tidy over every tracked C and C++ source, as the first of these builds that has it compiles it.

Nearly all of clang-tidy's time goes into the libraries' headers, once for each translation unit. So the sources of a
top-level folder share a unit, as far as their macros agree and their names differ.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MUST_NOT_COMPILE = {ROOT / "tests/team/refused_pairs.cpp"}
MAX_UNIT_BYTES = 800_000  # So that the processors finish together.
# A name that a line declares from its first column.
DECLARED = re.compile(
    r"^(?!(?:inline |using )?namespace|template|static_assert)(?:\w[^(={;\n]*?[ &*])(\w+)(?: final)? ?(?:[(={;[]|: )",
    re.M,
)


@dataclass
class Source:
    path: Path
    directory: str
    flags: list[str]

    def __post_init__(self) -> None:
        self.text = self.path.read_text()
        self.names = set(DECLARED.findall(self.text))
        self.macros = {flag.partition("=")[0]: flag for flag in self.flags if flag.startswith("-D")}
        self.folder = self.path.relative_to(ROOT).parts[0]

    def fits_with(self, other: "Source") -> bool:
        return (
            self.path.suffix == other.path.suffix == ".cpp"
            and self.folder == other.folder
            and self.names.isdisjoint(other.names)
            and all(other.macros.get(name, flag) == flag for name, flag in self.macros.items())
        )


Unit = list[Source]


def compilations_in(build: str) -> Iterator[tuple[list[Path], str, list[str]]]:
    """The sources, the directory and the flags of each. An option and its value are one flag."""
    for command in json.loads(Path(build, "compile_commands.json").read_text()):
        file = Path(command["file"])
        names = re.findall(r'^#include "(.+)"$', file.read_text(), re.M) if file.parent.name == "Unity" else [file]
        words = shlex.split(command["command"].replace(" -isystem ", " -isystem"))
        yield [Path(name).resolve() for name in names], command["directory"], words[: words.index("-o")]


def choose_sources(builds: list[str]) -> list[Source]:
    names = subprocess.check_output(["git", "ls-files", "-z", "*.c", "*.cpp"], cwd=ROOT, text=True)
    tracked = {ROOT / name for name in names.split("\0") if name} - MUST_NOT_COMPILE
    unlinted = set(tracked)
    chosen = []
    for build in builds:
        for paths, directory, flags in compilations_in(build):
            if unlinted.isdisjoint(paths):
                continue
            # A source that asks for the toolkits has more to show in a second build.
            wanted = [path for path in paths if path in unlinted or "COLLRUN_HAS_" in path.read_text()]
            chosen += [Source(path, directory, flags) for path in wanted if path in tracked]
            unlinted -= set(paths)
    if unlinted:
        sys.exit("No build compiles, so nothing lints: " + ", ".join(sorted(map(str, unlinted))))
    return chosen


def size_of(unit: Unit) -> int:
    return sum(len(source.text) for source in unit)


def units_of(sources: list[Source]) -> list[Unit]:
    """The largest first."""
    units: list[Unit] = []
    for source in sources:
        unit = next((unit for unit in units if size_of(unit) < MAX_UNIT_BYTES and all(map(source.fits_with, unit))), [])
        if not unit:
            units.append(unit)
        unit.append(source)
    return sorted(units, key=size_of, reverse=True)


def run_clang_tidy(unit: Unit) -> subprocess.CompletedProcess[str]:
    flags = [
        *unit[0].flags,
        *(flag for source in unit for flag in source.flags if flag.startswith(("-D", "-I", "-isys"))),
    ]
    with tempfile.TemporaryDirectory() as folder:
        file = unit[0].path
        if len(unit) > 1:
            flags.append("-Wno-shadow")  # One source may shadow another's names. The builds warn within each.
            file = Path(folder, "unit.cpp")
            file.write_text("".join(included(source, number) for number, source in enumerate(unit)))
        command = {"directory": unit[0].directory, "file": str(file), "arguments": [*dict.fromkeys(flags), str(file)]}
        Path(folder, "compile_commands.json").write_text(json.dumps([command]))
        options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", "--extra-arg=-Wno-unknown-warning-option"]
        return subprocess.run(["clang-tidy", "-p", folder, *options, file], capture_output=True, text=True)


def included(source: Source, number: int) -> str:
    """The lines that bring it into a shared unit, where each plugin's entry point needs a name of its own."""
    lines = f'#include "{source.path}"\n'
    if "COLLRUN_PLUGIN(" not in source.text:
        return lines
    for name in "collrun_get_plugin", "collrun_list_algorithms":
        lines = f"#define {name} {name}_{number}  // NOLINT\n{lines}#undef {name}\n"
    return "#include <collrun/plugin.h>\n" + lines


def passes(unit: Unit) -> bool:
    result = run_clang_tidy(unit)
    if len(unit) > 1 and (clash := re.search(r".*\[clang-diagnostic-error\]", result.stdout)):
        print(f"{len(unit)} sources do not compile as one, which costs time: {clash[0]}", flush=True)
        return all([passes(unit[: len(unit) // 2]), passes(unit[len(unit) // 2 :])])
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    units = units_of(choose_sources(sys.argv[1:]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, units)).count(False)
    print(f"clang-tidy: {len(units) - failures} of {len(units)} units passed, with {sum(map(len, units))} sources")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
