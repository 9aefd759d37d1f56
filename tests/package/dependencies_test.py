"""How quickstart gets its packages, on machines whose package managers are scripts that log their arguments."""

import shutil

from installed import SOURCE, UserTest


class Dependencies(UserTest):
    def calls_on(self, programs: dict[str, str], status: int = 0) -> str:
        """The machine has these programs, each a line of shell, and the basic tools."""
        for name, body in programs.items():
            self.write(f"bin/{name}", f'#!/bin/sh\necho {name} "$@" >>"{self.folder}/log"\n{body}\n')
            (self.folder / "bin" / name).chmod(0o755)
        for name in "bash", "env", "grep", "mkdir", "rm", "sed", "sort":
            (self.folder / "bin" / name).symlink_to(shutil.which(name) or name)
        script = 'set -euo pipefail; source "$0"; install_dependencies; install_mpi; echo "CXX=${CXX:-}"'
        self.variables = {"PATH": str(self.folder / "bin")}
        printed = self.execute("bash", "-c", script, SOURCE / "packaging/dependencies.sh", status=status)
        return printed + (self.folder / "log").read_text()

    def test_rocky_9_gets_its_own_names_from_epel_and_crb(self) -> None:
        repositories = 'case "$*" in *repolist*) printf "baseos  on\\ncrb  off\\ncrb-debuginfo  off\\n" ;; esac'
        calls = self.calls_on({**machine(0, "3.26.5"), "rpm": "exit 1", "dnf": repositories})
        self.assertIn("dnf --assumeyes --quiet --enablerepo=crb install epel-release\n", calls)
        self.assertRegex(calls, "--enablerepo=crb install gcc-c.. ninja-build .* fmt-devel .*json-devel\n")
        self.assertIn("install openmpi-devel\n", calls)
        self.assertNotIn("libfmt-dev", calls)

    def test_ubuntu_22_04_gets_a_newer_cmake(self) -> None:
        python = 'mkdir -p "$3/bin"; echo "#!/bin/sh\necho pip \\$*" >"$3/bin/pip"; /bin/chmod +x "$3/bin/pip"'
        calls = self.calls_on({**machine(0, "3.22.1"), "apt-get": "", "dpkg-query": "exit 1", "python3": python})
        self.assertRegex(calls, "apt-get .* install .*libfmt-dev")
        self.assertIn("pip install --quiet cmake>=3.25", calls)

    def test_a_user_without_root_gets_conda_forge_and_is_asked_for_no_password(self) -> None:
        programs = {"apt-get": "", "dpkg-query": "exit 1", "sudo": "exit 1", "mamba": 'mkdir -p "$4"', "c++": "exit 1"}
        calls = self.calls_on({**machine(1000, "3.22.1"), **programs})
        self.assertRegex(
            calls, r"mamba create .* --override-channels --channel conda-forge cmake>=3.25 .* gxx=12 binutils\n"
        )
        self.assertIn(f"CXX={self.folder}/build-tools/bin/g++", calls)
        self.assertEqual({line for line in calls.splitlines() if line.startswith(("sudo", "apt"))}, {"sudo -n true"})

    def test_with_neither_root_nor_conda_it_says_what_to_get(self) -> None:
        self.assertIn("Put micromamba, mamba or conda in PATH", self.calls_on(machine(1000, "3.28.0"), status=1))


def machine(user: int, cmake: str) -> dict[str, str]:
    """Its compiler works, and finds none of the libraries."""
    compiler = 'while read -r _; do :; done; case "$*" in *-E*) exit 1 ;; esac'
    return {"id": f"echo {user}", "cmake": f"echo cmake version {cmake}", "c++": compiler}
