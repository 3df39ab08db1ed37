"""Times whole processes, in turns, with their peak memory."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent.absolute()
OIDSQL = [sys.executable, "-m", "oidsql"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def prepared(name: str, parent: Path, scale: float, seed: int) -> tuple[Path, list[str]]:
    """A workload, made by another process: a child's peak memory starts at its parent's."""
    subprocess.run([sys.executable, HERE / "workloads.py", name, parent, str(scale), str(seed)], check=True)
    folder = parent / f"{name}-x{scale:g}-seed{seed}"
    return folder, json.loads((folder / "arguments.json").read_text())


def run_once(command: list[str], folder: Path) -> Timing:
    # Both sides are timed with their bytecode cached, as an installed package has it.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            raise SystemExit(f"{' '.join(command)} failed in {folder}:\n{errors.read().decode()[-2000:]}")
    return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def in_turns(commands: dict[str, list[str]], folder: Path, rounds: int) -> dict[str, Timing]:
    """The median time and the highest peak of each command."""
    runs = [{name: run_once(command, folder) for name, command in commands.items()} for _ in range(rounds)]
    return {
        name: Timing(statistics.median(run[name].seconds for run in runs), max(run[name].megabytes for run in runs))
        for name in commands
    }
