"""Run a command, and say what it and its children cost."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of the largest process."""


def tool(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


def measure(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if command[0] == tool("msmigrate") and process.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} ended with status {process.returncode} in {folder}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(wall, usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def least(costs: list[Cost]) -> Cost:
    """The best times, and the worst memory."""
    walls, cpus, megabytes = zip(*costs, strict=True)
    return Cost(min(walls), min(cpus), max(megabytes))
