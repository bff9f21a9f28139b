#!/usr/bin/env python3
"""The recorder under stress: each case ends under `watch` as it does alone, and is reported right.

GPUDOCTOR and STRESS_PROGRAM name the executables. DRIVER_DOUBLE names the folder of the driver's
double; without it the GPU is used, and the exit code is 77 where there is none. STRESS_RECORDER
names a recorder built with a sanitizer, to take the place of gpudoctor's own.
"""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM = os.environ["STRESS_PROGRAM"]
DOUBLE = os.environ.get("DRIVER_DOUBLE")
WHY_SLOW = "STRESS_WHY_SLOW" in os.environ
# The cases do little but call the driver, so --why slow is right to find these.
SLOWNESS = {"allocation-churn", "frequent-sync", "gpu-starved", "launch-bound", "small-copies"}
SANITIZED = os.environ.get("STRESS_RECORDER")
PATIENCE = 240
SUM = "sum 1499500\n"
UNFINISHED = "before its last kernels were seen to finish"

# Closes the driver before it has started and after it has worked, and then uses it again.
RELOADING = """
import _ctypes, ctypes, sys
from ctypes import byref, c_void_p
def launch(name, *values):
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, kernel = c_void_p(), c_void_p(), c_void_p()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuModuleLoadData(byref(module), sys.argv[1].encode()) == 0
    assert cuda.cuModuleGetFunction(byref(kernel), module, name) == 0
    arguments = (c_void_p * 2)(*map(ctypes.addressof, values))
    assert cuda.cuLaunchKernel(kernel, 264, 1, 1, 128, 1, 1, 0, None, arguments, None) == 0
    print("ended with", cuda.cuCtxSynchronize(), flush=True)
    cuda.cuDevicePrimaryCtxRelease_v2(0)
    _ctypes.dlclose(cuda._handle)
_ctypes.dlclose(ctypes.CDLL("libcuda.so.1")._handle)
launch(b"idle")
launch(b"write_one", ctypes.c_uint64(0x10000), ctypes.c_int(1))
"""


def case(name, number=0, fault=False):
    return [PROGRAM, name, str(number), *(["fault"] if fault else [])]


def scaled(number):
    return number // 4 if SANITIZED else number


def shell_status(code):
    return code if code >= 0 else 128 - code


class Stress(unittest.TestCase):
    def setUp(self):
        self.started = time.monotonic()
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.report = self.folder / "report.json"
        self.gpudoctor = os.environ["GPUDOCTOR"]
        self.environment = dict(os.environ)
        if DOUBLE:
            self.environment |= {"LD_LIBRARY_PATH": DOUBLE, "CUDA_VISIBLE_DEVICES": "0"}
        if SANITIZED:
            self.use_sanitized_recorder()

    def tearDown(self):
        print(f"{time.monotonic() - self.started:.1f} s ", end="", file=sys.stderr)
        for log in self.folder.glob("sanitizer.*"):
            self.fail(log.read_text())

    def use_sanitized_recorder(self):
        recorder = self.folder / "lib/gpudoctor/recorder/libgpudoctor-recorder.so"
        recorder.parent.mkdir(parents=True)
        recorder.symlink_to(SANITIZED)
        witness = "lib/gpudoctor/signal-witness"
        (self.folder / witness).symlink_to(Path(self.gpudoctor).parent.parent / witness)
        shutil.copytree(Path(self.gpudoctor).parent, self.folder / "bin", ignore=self.not_ours)
        self.gpudoctor = self.folder / "bin/gpudoctor"
        log = f"log_path={self.folder}/sanitizer"
        # The double's one lock would order all threads, and so hide the recorder's races.
        unseen = self.folder / "unseen"
        unseen.write_text("called_from_lib:libcuda.so\n")
        self.environment |= {
            "ASAN_OPTIONS": f"{log}:verify_asan_link_order=0:detect_leaks=0",
            "UBSAN_OPTIONS": log,
            "TSAN_OPTIONS": f"{log}:atexit_sleep_ms=0:suppressions={unseen}",
        }

    @staticmethod
    def not_ours(_folder, names):
        return [name for name in names if not name.startswith("gpudoctor")]

    def execute(self, command, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            env=self.environment,
            timeout=PATIENCE,
            errors="replace",
            check=False,
            **streams,
        )

    def watching(self, command, *options):
        if WHY_SLOW and "--guard" not in options:
            options = (*options, "--why", "slow")
        return [self.gpudoctor, "watch", "--report", self.report, *options, "--", *command]

    def compare(self, command, *options, **streams):
        """The report of a watched run, which must have ended as the plain one did."""
        plain = self.execute(command, **streams)
        self.assertNotIn("gave up", plain.stdout)
        self.assertRegex(plain.stdout, f"{SUM}|ended with 0")
        watched = self.execute(self.watching(command, *options), **streams)
        self.assertEqual(watched.stdout, plain.stdout, watched.stderr)
        self.assertTrue((watched.stderr or "").startswith(plain.stderr or ""))
        report = json.loads(self.report.read_text())
        ending = report["program_exit"]
        self.assertEqual(ending.get("code", -ending.get("signal", 0)), plain.returncode)
        failed = any(finding["severity"] == "error" for finding in report["findings"])
        self.assertEqual(watched.returncode, shell_status(plain.returncode) or int(failed))
        return report

    def assert_alarms(self, report, *causes):
        alarms = [f["id"] for f in report["findings"] if f["severity"] != "note"]
        alarms = [each for each in alarms if not (WHY_SLOW and each in SLOWNESS)]
        self.assertEqual(alarms, list(causes), json.dumps(report["findings"], indent=1))

    def assert_blamed(self, report, lost=None):
        self.assert_alarms(report, "illegal-address")
        finding = report["findings"][0]
        if WHY_SLOW:  # launches share their markers
            self.assertIn("write_one", [finding.get("kernel"), *finding.get("suspects", [])])
            return
        self.assertEqual(finding.get("kernel"), "write_one", finding)
        self.assertEqual(finding["confidence"], "likely" if lost else "confirmed", report)
        if lost:
            self.assert_says(report, lost)

    def assert_says(self, report, words):
        self.assertIn(words, " ".join(report.get("caveats", [])))

    def test_64_threads_launch(self):
        launches = scaled(400)
        report = self.compare(case("threads", launches, fault=True))
        self.assert_blamed(report)
        # Up to 20 more are accepted behind the faulty one.
        before_fault = 64 * (launches + launches // 100) + 22
        self.assertIn(report["launches"] - before_fault, range(21))

    def test_64_threads_launch_with_guard_pages(self):
        self.assert_alarms(self.compare(case("threads", 20), "--guard"))

    def test_10000_streams_come_and_go(self):
        self.assert_blamed(self.compare(case("streams", scaled(10_000), fault=True)))

    def test_a_million_allocations_stay(self):
        report = self.compare(case("allocations", scaled(1_000_000), fault=True))
        self.assert_blamed(report, lost="more live buffers")

    def test_contexts_come_and_go_in_threads(self):
        self.assert_blamed(self.compare(case("contexts", 100 if DOUBLE else 2, fault=True)))

    def test_fork_while_threads_launch(self):
        self.assert_blamed(self.compare(case("fork", 20, fault=True)))

    def test_forked_children_call_the_driver(self):
        report = self.compare(case("fork-and-call", 20))
        self.assertEqual({finding["id"] for finding in report["findings"]}, {"fork-after-init"})

    def test_exec_while_threads_launch(self):
        self.assert_blamed(self.compare(case("exec", 1, fault=True)))

    def test_a_kernel_that_exec_ended_is_no_hang(self):
        report = self.compare(case("exec-mid-kernel"), "--hang-after", "2s")
        self.assertEqual(report["findings"], [])
        self.assert_says(report, UNFINISHED)

    def test_exit_while_threads_launch(self):
        self.assert_alarms(self.compare(case("exit", 0)))

    def test_sudden_end_after_a_fault(self):
        for name in ("_exit", "abort"):
            with self.subTest(name):
                self.assert_blamed(self.compare(case(name, fault=True)))

    def test_sudden_end_in_a_kernel(self):
        self.assert_says(self.compare(case("_exit")), UNFINISHED)

    def test_the_program_resets_its_device(self):
        self.assert_blamed(self.compare(case("resets", 50 if DOUBLE else 2, fault=True)))

    @unittest.skipIf(SANITIZED, "this recorder does not follow dlopen")
    def test_the_driver_is_closed(self):
        ptx = self.execute(case("ptx")).stdout
        self.assert_blamed(self.compare([sys.executable, "-c", RELOADING, ptx]))

    def test_the_supervisor_is_killed(self):
        set_child_subreaper = 36
        self.assertEqual(ctypes.CDLL(None).prctl(set_child_subreaper, ctypes.c_ulong(1)), 0)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = self.watching(case("talk", 2000, fault=True))
        with subprocess.Popen(
            command, env=self.environment, text=True, start_new_session=True, **pipes
        ) as supervisor:
            self.assertEqual(supervisor.stdout.readline(), SUM)
            supervisor.kill()
            self.assertEqual(supervisor.wait(), -signal.SIGKILL)
            out, err = supervisor.communicate(timeout=PATIENCE)
        self.assertEqual(out, f"{SUM}ended with 700\n")
        self.assertEqual(len(err.splitlines()), 2000)
        # The orphans are the program, the relay of its output and the signal witness.
        self.assertEqual([os.waitpid(-supervisor.pid, 0)[1] for _ in range(3)], [0, 0, 0])

    def test_the_disk_is_full_for_the_programs_output(self):
        with open("/dev/full", "w", encoding="utf-8") as full:
            self.assert_blamed(self.compare(case("talk", 2000, fault=True), stderr=full))

    def test_the_disk_is_full_for_the_report(self):
        self.report.symlink_to("/dev/full")
        watched = self.execute(self.watching(case("talk", 1, fault=True)))
        self.assertEqual(watched.stdout, f"{SUM}{SUM}ended with 700\n")
        self.assertIn("write_one", watched.stderr)
        self.assertIn("No space left", watched.stderr)
        self.assertEqual(watched.returncode, 2)

    @unittest.skipUnless(DOUBLE, "only the double comes in older versions")
    def test_a_driver_that_cannot_name_kernels(self):
        self.environment |= {"LD_LIBRARY_PATH": f"{DOUBLE}/12000", "CUDA_DOUBLE_VERSION": "12000"}
        self.assert_blamed(self.compare(case("threads", 10, fault=True)))

    @unittest.skipUnless(DOUBLE, "only the double comes in older versions")
    def test_a_driver_without_markers(self):
        self.environment |= {"LD_LIBRARY_PATH": f"{DOUBLE}/11040", "CUDA_DOUBLE_VERSION": "11040"}
        report = self.compare(case("threads", 10, fault=True))
        self.assert_alarms(report, "illegal-address")
        self.assertFalse(report["findings"][0].get("kernel"))
        self.assert_says(report, "could not follow every kernel")

    @unittest.skipIf(SANITIZED, "it is the supervisor that is under test")
    def test_the_shared_memory_is_overwritten(self):
        for seed in range(12 if DOUBLE else 2):
            with self.subTest(seed=seed):
                self.report.unlink(missing_ok=True)
                watched = self.execute(self.watching(case("damage", seed, fault=seed >= 6)))
                self.assertTrue(watched.stdout.endswith("damaged 1\n"), watched.stdout)
                self.assertIn(watched.returncode, (0, 1, 3), watched.stderr[-2000:])
                report = json.loads(self.report.read_text())
                self.assertEqual(report["program_exit"]["code"], 0)
                self.assert_says(report, "overwrote")


def main():
    unittest.main(verbosity=2)


if __name__ == "__main__":
    main()
