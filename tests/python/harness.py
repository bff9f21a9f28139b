"""Watches small Python programs over the doubles of the driver and PyTorch."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import jsonschema

HERE = Path(__file__).resolve().parent
SCHEMA = json.loads((HERE.parents[1] / "docs/report.schema.json").read_text())
ENVIRONMENT = os.environ | {
    "LD_LIBRARY_PATH": os.environ["DRIVER_DOUBLE"],
    "CUDA_VISIBLE_DEVICES": "0",
    "PYTHONPATH": str(HERE / "site-packages"),
    "PYTHONDONTWRITEBYTECODE": "1",
}


class PythonTest(unittest.TestCase):
    python = sys.executable

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="gpudoctor test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def save(self, code, name="train.py"):
        self.code = ("" if "import torch\n" in code else "import torch\n") + textwrap.dedent(code)
        (self.folder / name).write_text(self.code)
        return name

    def gpudoctor(self, *arguments):
        command = [os.environ["GPUDOCTOR"], *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True, check=False
        )

    def watch_words(self, words, *options):
        """Returns the findings. `done` and `report` have the rest."""
        self.done = self.gpudoctor("watch", "--report=r.json", *options, "--", self.python, *words)
        self.report = json.loads((self.folder / "r.json").read_text())
        jsonschema.validate(self.report, SCHEMA)
        return [finding for finding in self.report["findings"] if not finding.get("routine")]

    def watch(self, code, *options, name="train.py"):
        return self.watch_words([self.save(code, name)], *options)

    def line_marked(self, mark):
        lines = self.code.splitlines()
        [number] = [n for n, line in enumerate(lines, 1) if line.endswith(f"# {mark}")]
        return number

    def finding(self, code, cause, *options, name="train.py"):
        """The first finding, which must have this cause and point at the line marked `here`."""
        findings = self.watch(code, *options, name=name)
        self.assertEqual([finding["id"] for finding in findings[:1]], [cause], self.done.stderr)
        place = findings[0].get("location", {})
        expected = (str(self.folder / name), self.line_marked("here"))
        self.assertEqual((place.get("file"), place.get("line")), expected, self.done.stderr)
        return findings[0]

    def assert_healthy(self, code):
        self.assertEqual((self.watch(code), self.done.returncode), ([], 0), self.done.stderr)

    def assert_mentions(self, finding, label, mark):
        [row] = [row for row in finding["evidence"] if row.startswith(f"{label}:")]
        self.assertIn(f"train.py:{self.line_marked(mark)} ", row)
