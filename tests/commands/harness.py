"""Runs the executable over the driver's double, in a folder whose name has a space."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
REPORT_SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())
SCENARIO_SCHEMA = json.loads((ROOT / "docs/scenario.schema.json").read_text())
NO_GPU = {"CUDA_DOUBLE_INIT_ERROR": "100"}

# The double knows these by name: write sets n floats to 1, and read reads n.
KERNELS = """#include <cstdint>
__global__ void write(float* data, int n) { data[n - 1] = 1; }
__global__ void read(const float* data, int n) { (void)data[n - 1]; }
__global__ void sleep(int ms) {}
__global__ void heavy() {}
"""


def without_comments(text):
    return json.loads(re.sub(r'("(?:\\.|[^"\\])*")|//.*', lambda found: found[1] or "", text))


def one_kernel(arguments, name="write", **more):
    kernel = {"source": "kernels.cu", "name": name, "grid": 1, "block": 32, "arguments": arguments}
    return {"version": 1, "parameters": {"n": 100}, "kernel": kernel | more}


def writes(count="n", written="n", **buffer):
    return one_kernel([{"name": "data", "count": count, **buffer}, {"name": "n", "value": written}])


def recording(process, **run):
    """A hand-made recording of one process. Unless `run` says otherwise, it exited with 0."""
    header = {"format": "gpudoctor-recording", "version": 1}
    records = [header, {"run": {"exit": {"code": 0}} | run}, {"process": process}, {"end": True}]
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records)


def python_program(code):
    """The words of a program that starts CUDA, as `cuda`, and then runs the code."""
    start = "import ctypes; cuda = ctypes.CDLL('libcuda.so.1'); cuda.cuInit(0)\n"
    return [sys.executable, "-S", "-c", start + code]


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="gpudoctor test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "kernels.cu").write_text(KERNELS)

    def gpudoctor(self, *arguments, **settings):
        double = {"LD_LIBRARY_PATH": os.environ["DRIVER_DOUBLE"], "CUDA_VISIBLE_DEVICES": "0"}
        return subprocess.run(
            [os.environ["GPUDOCTOR"], *arguments],
            cwd=self.folder,
            env=os.environ | double | settings,
            capture_output=True,
            text=True,
            check=False,
        )

    def report(self, *arguments, **settings):
        done = self.gpudoctor(*arguments, "--json", **settings)
        self.assertTrue(done.stdout, done.stderr)
        report = json.loads(done.stdout)
        jsonschema.validate(report, REPORT_SCHEMA)
        return done.returncode, report

    def save(self, scenario):
        text = scenario if isinstance(scenario, str) else json.dumps(scenario)
        (self.folder / "my.json").write_text(text)
        return "my.json"

    def variants(self, scenario, *arguments, **settings):
        jsonschema.validate(scenario, SCENARIO_SCHEMA)
        status, report = self.report("run", self.save(scenario), *arguments, **settings)
        return status, report["scenarios"][0]["variants"]

    def first_finding(self, scenario, *arguments, **settings):
        status, variants = self.variants(scenario, *arguments, **settings)
        self.assertEqual(status, 1)
        return variants[0]["findings"][0]

    def assert_passes(self, scenario, *arguments):
        status, variants = self.variants(scenario, *arguments)
        self.assertEqual((status, variants[0]["findings"]), (0, []))

    def assert_refused(self, arguments, *words, **settings):
        done = self.gpudoctor(*arguments, **settings)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        for word in words:
            self.assertIn(word, done.stderr)
