"""Each workload gives the same bits plain, watched and guarded, with no error or warning.

GPUDOCTOR names the executable. Exits 77 without a GPU.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GPUDOCTOR = os.environ["GPUDOCTOR"]
WORKLOADS = {
    "torch_compile": "torch",
    "torch_graphs": "torch",
    "torch_nccl": "torch",
    "jax_training": "jax",
    "cupy_libraries": "cupy",
    "triton_softmax": "triton",
}
# Without these, two plain runs differ, or leave no memory for each other.
SETTINGS = {
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
    "XLA_FLAGS": "--xla_gpu_deterministic_ops=true --xla_gpu_autotune_level=0",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}


def run(name, options):
    """The finished process, and the report of a watched one."""
    command = [sys.executable, "-B", str(Path(__file__).with_name("workloads.py")), name]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        if options is not None:
            command = [GPUDOCTOR, "watch", *options, "--report", report, "--", *command]
        done = subprocess.run(
            command, env=os.environ | SETTINGS, capture_output=True, text=True, check=False
        )
        return done, json.loads(report.read_text()) if report.exists() else None


class Workloads(unittest.TestCase):
    def test_watching_changes_nothing(self):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            runs = {
                name: [pool.submit(run, name, options) for options in (None, [], ["--guard"])]
                for name, package in WORKLOADS.items()
                if importlib.util.find_spec(package)
            }
        for name, package in WORKLOADS.items():
            with self.subTest(name):
                if name not in runs:
                    self.skipTest(f"{package} is not installed")
                (plain, _), *watched = (future.result() for future in runs[name])
                self.assertIn("digest", plain.stdout, plain.stderr[-2000:])
                for done, report in watched:
                    alarms = [f for f in report["findings"] if f["severity"] != "note"]
                    self.assertEqual((done.returncode, alarms), (0, []), done.stderr[-3000:])
                    self.assertEqual(done.stdout.split()[-1], plain.stdout.split()[-1])
                    print(name, report["launches"], "launches; notes:", report["findings"])


if __name__ == "__main__":
    unittest.main(verbosity=2)
