"""The installed tree, the .tar.gz and the .deb."""

import os
import re
import shlex
import shutil
import stat
from pathlib import Path

from installed import BUILD, SOURCE, UserTest


def listing(prefix: Path) -> set[str]:
    return {str(path.relative_to(prefix)) for path in prefix.rglob("*")}


class Packages(UserTest):
    def pack(self, generator: str, pattern: str) -> Path:
        strict_umask = ["sh", "-c", 'umask 077 && exec "$@"', "sh"]
        self.execute(
            *strict_umask, "cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.folder
        )
        [package] = self.folder.glob(pattern)
        return package

    def assert_whole_and_readable(self, prefix: Path) -> None:
        installed = listing(self.install())
        self.assertEqual(installed - listing(prefix), set())
        for name in listing(prefix) - installed:
            self.assertRegex(name, r"^libexec(/collrun(/lib(fmt|benchmark)\.so.*)?)?$")
        for path in prefix.rglob("*"):
            self.assertTrue(path.stat().st_mode & stat.S_IROTH, path)

    def test_the_archive_runs_the_main_job_after_it_is_moved(self) -> None:
        self.execute("tar", "-xpf", self.pack("TGZ", "collrun-*.tar.gz"))
        [unpacked] = (path for path in self.folder.glob("collrun-*") if path.is_dir())
        prefix = unpacked.rename(self.folder / "moved here")
        self.execute(prefix / "bin/collrun", "--plugin", "libar_multimem.so", "--benchmark_out=main.json")
        rows = self.read_json("main.json")["benchmarks"]
        self.assertTrue(all(row["label"].startswith("validated") for row in rows))
        self.assertEqual({row["bytes"] for row in rows}, {2**power for power in range(3, 26)})

        perf = self.execute(
            prefix / "bin/all_reduce_perf", *shlex.split("--device cpu --plugin ar_lsa -g 2 -b 1K -e 1K")
        )
        self.assertIn("# Out of bounds values : 0 OK", perf)
        for line in self.execute("ldd", prefix / "bin/collrun").splitlines():
            self.assertNotIn("libmpi", line)
            if "libfmt" in line or "libbenchmark" in line:
                self.assertIn(f"=> {prefix}/", line)
        self.assert_whole_and_readable(prefix)

    def test_the_deb_depends_on_what_its_program_links(self) -> None:
        if shutil.which("dpkg-shlibdeps") is None:
            self.skipTest("needs dpkg-dev")
        package = self.pack("DEB", "collrun_*.deb")
        self.execute("dpkg-deb", "--extract", package, "root")
        self.assert_whole_and_readable(self.folder / "root/usr")
        program = self.folder / "root/usr/bin/collrun"
        self.assertIn("root/usr/lib/collrun/libar_lsa.so", self.execute(program, "list"))

        depends = re.findall(r"(?:^|, )([^ ,\n]+)", self.execute("dpkg-deb", "--field", package, "Depends"))
        self.assertIn("libc6", depends)
        provided = {os.path.basename(path) for path in self.execute("dpkg-query", "-L", *depends).splitlines()}
        self.execute("sh", "-c", 'dpkg-query -S "*/lib*.so.*" > owned')  # A library from elsewhere has no package.
        owned = {os.path.basename(line) for line in (self.folder / "owned").read_text().splitlines()}
        needed = set(re.findall(r"NEEDED +(\S+)", self.execute("objdump", "-p", program)))
        self.assertEqual((needed & owned) - provided, set())


class InstalledTree(UserTest):
    def test_has_every_part_and_names_no_other_place(self) -> None:
        prefix = self.install()
        headers = {f"include/{name}" for folder in ("sdk", "kernels") for name in listing(SOURCE / folder / "include")}
        manuals = {f"share/doc/collrun/{page.relative_to(SOURCE)}" for page in SOURCE.glob("[!b]*/README.md")}
        others = {"share/doc/collrun/bench/README.md", "share/bash-completion/completions/collrun"}
        self.assertEqual((headers | manuals | others) - listing(prefix), set())
        self.assertEqual(listing(prefix / "lib/collrun"), listing(BUILD / "lib/collrun"))

        for file in prefix.rglob("*"):
            self.assertTrue(file.resolve(strict=True).is_relative_to(prefix), file)
            if file.suffix in (".cmake", ".pc"):
                for place in SOURCE, BUILD, self.folder:
                    self.assertNotIn(f"{place}/", file.read_text(), file)
        listed = self.execute(self.collrun, "list")
        self.assertIn(f"{prefix}/lib/collrun/libar_lsa.so", listed)
        self.assertNotIn("warning", listed)

    def test_runs_without_the_mpi_that_it_was_built_with_and_says_what_that_costs(self) -> None:
        if not (self.install() / "libexec/collrun/mpi.so").exists():
            self.skipTest("needs a build with MPI")
        for name in "libmpi.so.40", "libmpi.so.12", "libmpich.so.12":
            self.write(f"broken/{name}", "The loader finds this first, and cannot use it.")
        self.variables["LD_LIBRARY_PATH"] = str(self.folder / "broken")
        run = [str(self.collrun), "--plugin", "ar_lsa", "--device", "cpu", "--sizes", "1K", "--validate-only"]
        self.assertIn("validated", self.execute(*run, "--processes", "2"))
        launched = self.execute(*run, variables={"PMI_SIZE": "2", "PMI_RANK": "0"}, status=3)
        self.assertRegex(launched, "the MPI that collrun was built with cannot be loaded .*libmpi.*use --processes")

    def test_runs_on_the_cpu_without_any_library_of_nvidia(self) -> None:
        prefix = self.install()
        for name in "libcuda.so.1", "libcudart.so.12", "libcudart.so.13", "libnccl.so.2":
            self.write(f"broken/{name}", "The loader finds this first, and cannot use it.")
        broken = {"LD_LIBRARY_PATH": str(self.folder / "broken")}
        flags = "--collective allreduce --sizes 1K --validate-only --benchmark_out=run.json"
        printed = self.execute(self.collrun, *flags.split(), variables=broken)
        results = self.read_json("run.json")
        self.assertEqual(results["context"]["device"], "cpu")
        self.assertTrue(any("/ar_multimem." in case["name"] for case in results["untimed"]))
        if (prefix / "lib/collrun/libnccl_baseline.so").exists():
            self.assertRegex(printed, r"warning: cannot load .*libnccl_baseline.so: .*libnccl.so.2")
        perf = shlex.split("--device cpu --plugin ar_lsa -g 2 -b 1K -e 1K")
        self.assertIn("0 OK", self.execute(prefix / "bin/all_reduce_perf", *perf, variables=broken))
