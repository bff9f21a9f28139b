"""`run` and `probe` on a real GPU. GPUDOCTOR names the executable. Exits 77 without a GPU."""

import contextlib
import glob
import json
import os
import re
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

GPUDOCTOR = os.environ.get("GPUDOCTOR", "gpudoctor")
MIB = 1 << 20

# Keeps allocating and freeing beside 1 GiB that it holds, until its input closes.
OTHER_PROCESS = """
import ctypes, select, sys
cuda, context, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
assert cuda.cuInit(0) == 0 and cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
assert cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(1 << 30)) == 0
print("ready", flush=True)
while not select.select([sys.stdin], [], [], 0.02)[0]:
    assert cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(256 << 20)) == 0
    assert cuda.cuMemsetD8_v2(address, 1, ctypes.c_size_t(256 << 20)) == 0
    assert cuda.cuMemFree_v2(address) == 0
"""


def gpudoctor(arguments, **environment):
    command = [GPUDOCTOR, *arguments.split(), "--json"]
    done = subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def variants(report):
    return {(s["name"], v["name"]): v for s in report["scenarios"] for v in s["variants"]}


def free_bytes():
    return gpudoctor("probe")[1]["devices"][0]["memory_free_bytes"]


def our_processes():
    folder = Path(GPUDOCTOR).resolve().parent
    found = []
    for link in glob.glob("/proc/[0-9]*/exe"):
        with contextlib.suppress(OSError):
            program = Path(os.readlink(link))
            if program.parent == folder and program.name.startswith("gpudoctor"):
                found.append(program.name)
    return found


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


class RunsEverything(unittest.TestCase):
    def run_all(self):
        status, report = gpudoctor("run --all")
        failed = {
            k: v.get("reason") for k, v in variants(report).items() if v["status"] != "passed"
        }
        self.assertEqual(failed, {})
        self.assertEqual([s["name"] for s in report["scenarios"] if not s["fix_verified"]], [])
        self.assertEqual((status, report["source"]), (0, "live"))
        return report


class Scenarios(RunsEverything):
    def test_every_variant_does_as_expected(self):
        found = variants(self.run_all())
        self.assertIn("'input'", found["replica-spmv", "short-input"]["findings"][0]["summary"])
        rows = found["sgemm-alloc", "as-reported"]["findings"][0]["evidence"]
        self.assertTrue(any(row.startswith("buffers") for row in rows), rows)
        self.assertEqual(sum(row.startswith("library") for row in rows), 1, rows)


class Experiments(unittest.TestCase):
    def findings(self, arguments):
        status, report = gpudoctor(f"run {arguments} --variant as-reported")
        return status, report["scenarios"][0]["variants"][0]["findings"]

    def test_a_case_without_its_cause_finds_nothing(self):
        for arguments in (
            "single-thread-loop --set rows=10 --set cols=5",
            "grid-overflow --set grid_y=100",
            "sgemm-alloc --free-memory 4GiB",
        ):
            with self.subTest(arguments):
                self.assertEqual(self.findings(arguments), (0, []))

    def failing_call(self, free):
        status, findings = self.findings(f"context-leak --free-memory {free}")
        self.assertEqual((status, findings[0]["id"]), (1, "context-leak"))
        call = int(re.search(r"call (\d+) failed", " ".join(findings[0]["evidence"]))[1])
        print(f"with {free} free, call {call} failed", file=sys.stderr)
        return call

    def test_less_memory_fails_sooner(self):
        self.assertLess(self.failing_call("2GiB"), self.failing_call("4GiB"))
        if free_bytes() > 8192 * MIB:
            self.assertLess(self.failing_call("4GiB"), self.failing_call("8GiB"))

    def test_the_leak_is_found_where_nothing_fails(self):
        calls = min(100, free_bytes() // (700 * MIB))
        status, findings = self.findings(f"context-leak --free-memory 1TiB --set calls={calls}")
        self.assertEqual(
            [(f["id"], f["severity"]) for f in findings], [("context-leak", "warning")]
        )
        self.assertEqual(status, 0)


class DoNoHarm(RunsEverything):
    def test_budgets_are_simulated_beside_another_process(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", OTHER_PROCESS], **pipes) as other:
            self.assertEqual(other.stdout.readline(), b"ready\n")
            report = self.run_all()
        self.assertEqual(other.returncode, 0, "the other process was harmed")
        budgets = {v["memory"].get("budget") for v in variants(report).values()}
        self.assertEqual(budgets - {None}, {"simulated"})

    def test_nothing_is_left_after_a_signal(self):
        before = free_bytes()
        for number in (signal.SIGINT, signal.SIGKILL):
            command = ["env", "--default-signal", GPUDOCTOR, "run", "replica-spmv", "--set", "n=71"]
            with self.subTest(number), subprocess.Popen(command) as running:
                self.assertTrue(eventually(lambda: any("spmv" in p for p in our_processes())))
                time.sleep(1.5)  # into its long kernel
                running.send_signal(number)
                self.assertEqual(running.wait(), -number)
                self.assertTrue(eventually(lambda: not our_processes()), our_processes())
                self.assertTrue(eventually(lambda: free_bytes() > before - 64 * MIB))


class Probe(unittest.TestCase):
    def test_a_healthy_machine_has_no_error_or_warning(self):
        for arguments in ("probe", "probe --bench"):
            status, report = gpudoctor(arguments)
            self.assertEqual([f for f in report["findings"] if f["severity"] != "note"], [])
            self.assertEqual(status, 0)

    def first_cause(self, **environment):
        status, report = gpudoctor("probe", **environment)
        self.assertEqual(status, 1)
        return report["findings"][0]["id"]

    def test_hidden_devices(self):
        self.assertEqual(self.first_cause(CUDA_VISIBLE_DEVICES=""), "no-device")

    def test_the_stub_library(self):
        self.assertEqual(self.first_cause(LD_LIBRARY_PATH=os.environ["CUDA_STUB"]), "stub-library")

    def test_an_older_compat_library(self):
        def version(text):
            return [int(part) for part in re.findall(r"\d+", text)]

        driver = version(gpudoctor("probe")[1]["devices"][0]["driver_version"])
        for library in map(
            Path, glob.glob("/usr/local/cuda*/compat/**/libcuda.so.*.*", recursive=True)
        ):
            if version(library.name) < driver:
                cause = self.first_cause(LD_LIBRARY_PATH=str(library.parent))
                self.assertEqual(cause, "driver-library-mismatch")
                return
        self.skipTest("no compat library older than the driver is installed")


def main():
    unittest.main(verbosity=2)


if __name__ == "__main__":
    main()
