"""What the suite runs on: no GPU, one GPU that the ranks share, or a GPU for each of 8 ranks."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from saved_runs import SuiteError

RANKS = 8


@dataclass
class Machine:
    name: str  # It starts the names of the result files: cpu, h100 or h100x8.
    has_gpu: bool = False
    shares_gpu: bool = False
    sms: int = 0

    def blocks(self, ranks: int) -> int:
        """The most that the bundled kernels give a rank."""
        return min(64, self.sms // ranks if self.shares_gpu else self.sms)

    def variables(self) -> dict[str, str]:
        """With 2 to 7 GPUs, some ranks would share and others not. So all share the first."""
        if not self.shares_gpu:
            return {}
        return {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]}


def machine_from(context: dict[str, str]) -> Machine:
    """`context` is that of a run of 8 ranks."""
    if context["device"] != "cuda":
        return Machine("cpu")
    shares_gpu = context["ranks_per_device"] != "1"
    words = re.findall(r"[a-z0-9]+", context["device_name"].lower())
    model = next((word for word in words if re.search(r"\d", word)), "gpu")
    return Machine(model if shares_gpu else f"{model}x{RANKS}", True, shares_gpu, int(context["processors_per_device"]))


def probe(collrun: Path) -> Machine:
    flags = f"--plugin ar_lsa --algo auto --ranks {RANKS} --sizes 8 --validate-only --benchmark_format=json"
    try:
        done = subprocess.run([collrun, *flags.split()], capture_output=True, text=True, check=False)
    except OSError as error:
        raise SuiteError(f"cannot run {collrun}: {error.strerror}. Build it, or name it with --collrun.") from error
    try:
        done.check_returncode()
        return machine_from(json.loads(done.stdout)["context"])
    except (subprocess.CalledProcessError, ValueError, KeyError) as error:
        raise SuiteError(f"{collrun} cannot run a first case. It says: {done.stderr.strip()}") from error


def has_plugin(collrun: Path, name: str) -> bool:
    return subprocess.run([collrun, "list", "--plugin", name], capture_output=True, check=False).returncode == 0
