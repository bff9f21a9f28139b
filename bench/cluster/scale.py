#!/usr/bin/env python3
"""Times `explain` over many ranks' recordings and `compare` over many probe reports.

Usage: scale.py BUILD_FOLDER. The inputs are copies of one recording and one report, made over the
test doubles, with each copy's rank, host and UUIDs changed.
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

SIZES = (100, 1000, 10000)
REPEATS = 5
RANK = Path(__file__).resolve().parents[2] / "tests/cluster/rank.py"


def samples(build: Path, folder: Path) -> tuple[str, str, str]:
    """Return a recording of the first rank to fault, one of a later rank, and a probe's report."""
    tool = str(build / "bin/gpudoctor")
    environment = os.environ | {
        "LD_LIBRARY_PATH": f"{build}/tests/driver_double/lib:{build}/tests/nvml_double/current",
        "CUDA_DOUBLE_DEVICES": "8",
        "CUDA_VISIBLE_DEVICES": "0,1,2,3,4,5,6,7",
        "RANK": "2",
        "WORLD_SIZE": "4",
    }

    def written(*arguments: str) -> str:
        command = [tool, *arguments]
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
        return (folder / "2.json").read_text()

    watch = "watch", "--record", "%r.json", "--", sys.executable, str(RANK)
    return (
        written(*watch, "fault", "alone"),
        written(*watch, "peer", "alone"),
        written("probe", "--report", "%r.json"),
    )


def moved(text: str, number: int, size: int) -> str:
    text = re.sub(r'"host": ?"[^"]*"', f'"host":"node{number}"', text)
    text = re.sub(r"GPU-\w{8}", f"GPU-{number:08x}", text)
    text = text.replace('"job_size":4', f'"job_size":{size}')
    return text.replace('"rank":2', f'"rank":{number}')


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], folder: Path, expected: str) -> tuple[float, float]:
    """The median wall and CPU time."""
    walls, cpus = [], []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), cpu_seconds()
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_seconds() - cpu)
        if expected not in json.dumps(json.loads(done.stdout)):
            sys.exit(f"{command[1]} did not say {expected}")
    return statistics.median(walls), statistics.median(cpus)


def scale(tool: Path, command: str, folder: Path, text: Callable[[int], str], said: str) -> None:
    last = None
    for size in SIZES:
        names = [f"{number}.json" for number in range(size)]
        for number, name in enumerate(names):
            (folder / name).write_text(moved(text(number), number, size))
        wall, cpu = measure([str(tool), command, "--json", *names], folder, said)
        growth = f"{cpu / last:5.1f} x the CPU time" if last else ""
        print(f"{command} {size:6} files  wall {wall:6.3f} s  CPU {cpu:6.3f} s  {growth}")
        last = cpu


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    tool = build / "bin/gpudoctor"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first, later, probe = samples(build, folder)
        narrow = probe.replace('"pcie_width": 16', '"pcie_width": 8')
        scale(
            tool, "explain", folder, lambda n: first if n == 42 else later, "rank 42 failed first"
        )
        scale(tool, "compare", folder, lambda n: narrow if n == 42 else probe, '["node42"]')


if __name__ == "__main__":
    main()
