"""The time gate on a real GPU. GPUDOCTOR names the executable. Exits 77 without a GPU."""

import itertools
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from commands_test import GPUDOCTOR, gpudoctor, main

# Its time is in proportion to `steps`. It works in place, and takes its blocks from a counter, so
# a repeat does the same work only if both were restored.
KERNEL = """__device__ unsigned taken;
__global__ void iterate(float* values, int steps) {
  __shared__ unsigned block;
  if (threadIdx.x == 0) block = atomicAdd(&taken, 1);
  __syncthreads();
  if (block >= gridDim.x) return;
  float& value = values[block * blockDim.x + threadIdx.x];
  float x = value;
  if (x < 0) return;
  for (int step = 0; step < steps; ++step) x = 0.5F * x + 1;
  value = -x;
}
__global__ void copy(const float* from, float* to, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[i] = from[i];
}
"""
COMPUTING = {
    "name": "iterate",
    "grid": 2048,
    "arguments": [
        {"name": "values", "count": "2048 * 256", "fill": 1, "check": -2},
        {"name": "steps", "value": "100 * work"},
    ],
}
COPYING = {
    "name": "copy",
    "grid": "1024 * work",
    "arguments": [
        {"name": "from", "count": "2^18 * 120", "fill": 0},
        {"name": "to", "count": "2^18 * 120", "fill": 0},
        {"name": "n", "value": "2^18 * work"},
    ],
}


class TimeGate(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "k.cu").write_text(KERNEL)
        scenario = {
            "version": 1,
            "parameters": {"work": 100},
            "kernel": {"source": "k.cu", "block": 256},
            "variants": [
                {"name": "computing", "kernel": COMPUTING},
                {"name": "copying", "kernel": COPYING},
            ],
        }
        (self.folder / "k.json").write_text(json.dumps(scenario))

    def report(self, name, *options):
        file = self.folder / f"{name}.json"
        command = [GPUDOCTOR, "run", self.folder / "k.json", "--report", file, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for variant in json.loads(file.read_text())["scenarios"][0]["variants"]:
            print(name, variant["name"], variant["timings"], file=sys.stderr)
        return file

    def over_threshold(self, before, after):
        status, report = gpudoctor(f"compare {before} {after} --threshold 10%")
        over = [c for c in report["differences"]["changes"] if c["over_threshold"]]
        self.assertEqual(status, 1 if over else 0)
        return [(change["subject"], change["figure"]) for change in over]

    def test_identical_runs_pass_and_a_fifth_more_work_fails(self):
        # Five runs give twenty comparisons, among them the fastest against the slowest.
        same = [self.report(f"same-{number}") for number in range(5)]
        for before, after in itertools.permutations(same, 2):
            self.assertEqual(self.over_threshold(before, after), [], (before.name, after.name))
        slower = self.report("slower", "--set", "work=120")
        for before in same:
            self.assertEqual(
                self.over_threshold(before, slower),
                [("k/computing", "kernel_ms"), ("k/copying", "kernel_ms")],
            )


if __name__ == "__main__":
    main()
