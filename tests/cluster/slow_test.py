"""`watch --why slow` over the double, whose kernels sleep. Each cause takes most of its run."""

import json
import os
import subprocess
import textwrap
import unittest

import jsonschema
from jobs import GPUDOCTOR, HERE
from stuck_jobs import StuckJobTest, alarms_in

SCHEMA = json.loads((HERE.parents[1] / "docs/report.schema.json").read_text())
STARVED = "for step in range(30):\n    time.sleep(0.03)  # here\n    work(10)\n    cuda.cuCtxSynchronize()"
BUSY = (
    "for step in range(30):\n    work(20)  # here\n    work(5, b'sleep_too')\n    time.sleep(0.005)"
)


def for_a_second(body, before=""):
    loop = "end = time.monotonic() + 1\nwhile time.monotonic() < end:\n"
    return f"{before}\n{loop}{textwrap.indent(body, '    ')}"


class SlowTest(StuckJobTest):
    def why(self, code, *options, ranks=0, name="r", **settings):
        command = [*self.ranks(ranks), *(self.save(code) if isinstance(code, str) else code)]
        watch = [GPUDOCTOR, "watch", "--why", "slow", f"--report={name}.json", *options, "--"]
        done = self.start(*watch, *command, **settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.text = " ".join(done.stderr.split())
        report = json.loads((self.folder / f"{name}.json").read_text())
        jsonschema.validate(report, SCHEMA)
        self.use = report.get("time_use", [None])[0]
        return report

    def assert_cause(self, code, cause, *options, **settings):
        finding = next(iter(alarms_in(self.why(code, *options, **settings))), {})
        self.assertEqual(
            (finding.get("id"), finding.get("severity")), (cause, "warning"), self.text
        )
        self.assertEqual(finding["location"]["line"], self.line("here"), self.text)
        return finding

    def assert_no_cause(self, code, **settings):
        self.assertEqual(alarms_in(self.why(code, **settings)), [], self.text)

    def with_nvml(self, **settings):
        path = f"{os.environ['LD_LIBRARY_PATH']}:{os.environ['NVML_DOUBLE']}"
        return {f"NVML_DOUBLE_{key}": str(value) for key, value in settings.items()} | {
            "LD_LIBRARY_PATH": path
        }


class Causes(SlowTest):
    def test_host_work(self):
        finding = self.assert_cause(STARVED, "gpu-starved")
        [lost] = [fact for fact in finding["facts"] if fact["kind"] == "time-lost"]
        self.assertAlmostEqual(lost["share"], 0.73, delta=0.12)
        self.assertGreater(lost["most_gain"], lost["share"])
        self.assertEqual((self.use["steps"]["count"], self.use["steps"]["warm_up"]), (28, 1))

    def test_the_first_steps_get_their_line_too(self):
        code = "for step in range(12):\n    time.sleep(0.025)  # here\n    compute()"
        self.assert_cause(code, "gpu-starved")
        self.assertNotIn("works before this line", self.text)

    def test_a_data_loader(self):
        code = """
            from torch.utils.data.dataloader import load
            for batch in load(lambda index: time.sleep(0.03), 25):  # here
                work(2)
        """
        self.assertIn("num_workers", self.assert_cause(code, "gpu-starved")["fix"])

    def test_a_dataset_that_waits_gets_more_workers_than_cores(self):
        code = """
            import threading
            from torch.utils.data._utils.fetch import fetch
            def sample(index):
                {}  # here
            for index in range(25):
                fetch(sample, index)
                work(4)
        """
        one_core_each = {"LOCAL_WORLD_SIZE": str(os.cpu_count())}
        for wait in "time.sleep(0.04)", "threading.Event().wait(0.04)":
            finding = self.assert_cause(code.format(wait), "gpu-starved", **one_core_each)
            self.assertIn("waits for a batch's data", finding["summary"])
            self.assertIn("more workers than cores", self.text)
        self.assert_cause(code.format("sum(range(3_000_000))"), "gpu-starved", **one_core_each)
        self.assertIn("num_workers=1,", self.text)

    def test_host_work_in_c(self):
        program = self.folder / "a"
        driver = os.path.join(os.environ["LD_LIBRARY_PATH"], "libcuda.so.1")
        subprocess.run(["cc", "-g", HERE / "starved.c", driver, "-o", program], check=True)
        [finding] = alarms_in(self.why([program]))
        self.assertEqual(finding["id"], "gpu-starved")
        self.assertIn("/* here */", finding["location"]["source"])

    def test_reads_of_single_values(self):
        code = for_a_second("compute()\nread(value)  # here", "value = allocate(4)")
        self.assertIn("blocking calls took", str(self.assert_cause(code, "frequent-sync")))

    def test_blocking_launches(self):
        settings = {"CUDA_LAUNCH_BLOCKING": "1", "CUDA_DOUBLE_LAUNCHES_WAIT": "1"}
        code = for_a_second("work(0)  # here")
        self.assertIn("Unset", self.assert_cause(code, "frequent-sync", **settings)["fix"])

    def test_small_copies(self):
        code = for_a_second("write(row, 512)  # here", "row = allocate(512)")
        self.assertIn("512 bytes to the GPU", self.assert_cause(code, "small-copies")["summary"])

    def test_large_copies_from_pageable_memory(self):
        code = "import ctypes\nto, data = allocate(1 << 24), bytes(1 << 24)\n"
        code += for_a_second("cuda.cuMemcpyHtoD_v2(to, data, ctypes.c_size_t(1 << 24))  # here")
        self.assertIn("from pageable memory", self.assert_cause(code, "small-copies")["summary"])
        self.assertGreater(self.use["copying_share"], 0.5)

    def test_short_kernels(self):
        code = for_a_second("sum(range(2000))\ncompute()  # here")
        self.assert_cause(code, "launch-bound")

    def test_native_work_belongs_to_the_launch_of_its_line(self):
        native, upload = "sum(range(30_000))", "write(row, 512)"
        before = "row = allocate(512)"
        finding = self.assert_cause(for_a_second(f"{native}; compute()  # here"), "launch-bound")
        self.assertEqual(finding["confidence"], "likely")
        self.assertIn("move it to a line of its own", self.text)
        for body in (
            f"{native}  # here\ncompute()",
            f"{native}; {upload}; compute()  # here",
            "time.sleep(0.0005); compute()  # here",
            "sum(range(900_000)); compute()  # here",
        ):
            with self.subTest(body):
                self.assert_cause(for_a_second(body, before), "gpu-starved")

    def test_compiling_again_and_again_but_not_twice(self):
        code = """
            from jax._src.compiler import backend_compile
            for step in range(40):
                if step % {} == 5:
                    backend_compile(
                        lambda: time.sleep({})
                    )
                work(10)
                cuda.cuCtxSynchronize()
        """
        finding = alarms_in(self.why(code.format(6, 0.1)))[0]
        self.assertEqual(
            (finding["id"], finding["location"]["source"]), ("recompilation", "backend_compile(")
        )
        self.assert_no_cause(code.format(20, 0.3))
        self.assertRegex(self.text, r"in 2 steps [\d.]+ m?s in which the host .*, at train.py")
        self.assertNotIn("Only less work", self.text)

    def test_a_kernel_with_one_block(self):
        self.assert_cause(
            for_a_second("work(9, blocks=1)  # here\ncuda.cuCtxSynchronize()"), "serial-kernel"
        )

    def test_a_slow_rank(self):
        code = """
            world = join()
            for step in range(20):
                work(2)
                if rank == 1:
                    time.sleep(0.04)  # here
                work(1 if rank == 1 else 41, b"nccl_sleep")
                cuda.cuCtxSynchronize()
        """
        settings = {"ranks": 3, "NCCL_DOUBLE_FILE": str(self.folder / "meeting")}
        self.assertEqual(self.assert_cause(code, "slow-rank", **settings)["process"]["rank"], 1)

    def test_slowed_clocks(self):
        [finding] = alarms_in(self.why(BUSY, **self.with_nvml(CLOCK_REASONS=64, CLOCK_MHZ=990)))
        self.assertIn("slowed its clocks by 50%", finding["summary"])


class NoCause(SlowTest):
    def test_a_busy_gpu(self):
        self.assert_no_cause(BUSY, **self.with_nvml())
        self.assertGreater(self.use["busy_share"], 0.9)
        self.assertEqual(self.use["lines"][0]["site"]["line"], self.line("here"))
        self.assertIn("ncu --set full -s 3 -c 5 -k sleep ", self.text)
        self.assertNotIn("Other programs", self.text)

    def test_start_up_and_warm_up_are_set_apart(self):
        code = """
            for layer in range(20):
                work(0, b"sleep_while_loading")
                time.sleep(0.01)
            time.sleep(0.5)
            for step in range(40):
                work(20)
                time.sleep(0.5 * (step == 0))
                cuda.cuCtxSynchronize()
            time.sleep(0.3)
        """
        self.assert_no_cause(code)
        for key, least in ("start_up_ms", 700), ("warm_up_ms", 480), ("afterwards_ms", 300):
            self.assertGreater(self.use[key], least)

    def test_one_long_pause_is_shown_and_is_no_cause(self):
        code = "for step in range(50):\n    work(10)\n    cuda.cuCtxSynchronize()\n    time.sleep(step == 20)"
        self.assert_no_cause(code)
        self.assertRegex(self.text, r"only once [\d.]+ m?s in which the host sleeps, at train.py")

    def test_one_long_call_does_not_excuse_its_line_in_the_other_steps(self):
        code = """
            for step in range(60):
                work(5)
                cuda.cuCtxSynchronize()
                time.sleep(1 if step == 30 else 0.008)  # here
        """
        self.assert_cause(code, "gpu-starved")
        self.assertIn("only once", self.text)

    def test_steps_that_are_all_alike_have_no_pause(self):
        self.why("for step in range(60):\n    work(20)\n    cuda.cuCtxSynchronize()\n    time.sleep(0.02)")
        steps = self.use["steps"]
        self.assertGreaterEqual(steps["mean_ms"], steps["fastest_ms"] * 0.99, self.text)

    def test_a_kernel_whose_time_depends_on_its_data(self):
        self.why(
            "for step in range(300):\n    work(8 * (step % 3 == 2))\n    cuda.cuCtxSynchronize()"
        )
        self.assertGreater(self.use["busy_share"], 0.8)

    def test_the_last_pass_of_a_reduction(self):
        body = "for ms, blocks in (15, 4096), (0, 1):\n    work(ms, blocks=blocks)\ncuda.cuCtxSynchronize()"
        self.assert_no_cause(for_a_second(body))

    def test_slow_first_steps(self):
        self.assert_no_cause(
            "for step in range(80):\n    time.sleep(0.04 * (step < 9))\n    work(10)\n    cuda.cuCtxSynchronize()"
        )
        self.assertIn("at first", self.text)

    def test_a_second_phase_is_mentioned(self):
        self.why(
            for_a_second("work(2)\ncuda.cuCtxSynchronize()")
            + "\nwork(900, b'sleep_on')\ncuda.cuCtxSynchronize()"
        )
        self.assertIn("its other work took", self.text)
        self.assertNotIn("Nsight", self.text)

    def test_operands_among_launches_are_no_small_copies(self):
        upload = "cuda.cuMemcpyHtoDAsync_v2(value, bytes(4), ctypes.c_size_t(4), None)"
        before = "import ctypes\nvalue = allocate(4)"
        self.assert_cause(
            for_a_second(f"sum(range(3000)); {upload}; compute()  # here", before), "launch-bound"
        )
        self.assert_cause(
            for_a_second(f"{upload}; cuda.cuStreamSynchronize(None)  # here", before),
            "small-copies",
        )

    def test_the_step_is_not_a_layer_or_a_log_line(self):
        code = """
            for step in range(60):
                work(1, b"sleep_embed")
                for layer in range(4):
                    for part in b"abcde":
                        work(part == 97, b"sleep_%c" % part)
                work(4, b"sleep_loss")
                work(1, b"sleep_update")
                if step % 6 == 0:
                    work(0, b"sleep_log")
                cuda.cuCtxSynchronize()
        """
        self.why(code)
        self.assertEqual(self.use["steps"]["count"] + self.use["steps"]["warm_up"], 59)

    def test_runs_without_a_step_or_too_short(self):
        self.assert_no_cause("work(100)\ntime.sleep(0.5)\nwork(50)\ncuda.cuCtxSynchronize()")
        self.assertIn("no repeating step", self.text)
        self.assertAlmostEqual(self.use["shares"]["busy_ms"], 150, delta=40)
        self.assert_no_cause("for step in range(10):\n    time.sleep(0.002)\n    compute()")
        self.assertIn("too short", self.text)
        self.assert_no_cause("pass")
        self.assertIn("queued no work", self.text)

    def test_other_programs_get_a_caution(self):
        others = self.with_nvml(PROCESSES=2) | {"CUDA_DOUBLE_OTHERS_MIB": "900"}
        self.why(BUSY, **others)
        self.assertNotIn("Other programs", self.text)
        self.why(BUSY, **others | self.with_nvml(BUSY_PID=4_000_000))
        self.assertIn("Other programs", self.text)

    def test_a_launch_that_waits_for_its_own_stream_is_not_held_for_ever(self):
        report = self.why("for step in range(2000):\n    compute()", CUDA_DOUBLE_LAUNCHES_WAIT="1")
        self.assertEqual(report["launches"], 2000)

    def test_a_fault_is_still_found(self):
        self.save("work(0)\nwork(700, b'fault')\ncuda.cuCtxSynchronize()")
        done = self.start(GPUDOCTOR, "watch", "--why=slow", "--", self.python, "-B", "train.py")
        self.assertIn("error[illegal-address]", done.stderr)


class Reports(SlowTest):
    def test_every_format_and_the_recording(self):
        files = [f"--report=a.{kind}" for kind in ("html", "md", "trace.json", "sarif", "xml")]
        live = self.why(
            STARVED.replace("work(10)", "work(10, b'sleep<script>')"), *files, "--record=a.rec"
        )
        page = (self.folder / "a.html").read_text()
        for part in (
            "Where the time goes",
            "A typical step",
            'rect class="host"',
            'rect class="busy"',
        ):
            self.assertIn(part, page)
        self.assertNotIn("<script", page)
        events = json.loads((self.folder / "a.trace.json").read_text())["traceEvents"]
        step = {event["cat"]: event["dur"] for event in events if event.get("cat")}
        self.assertAlmostEqual(step["host-work"], 30_000, delta=10_000)
        self.assertIn("kernel", step)
        _, replayed = self.report("explain", "a.rec")
        for key in "findings", "time_use":
            self.assertEqual(replayed[key], live[key])
        redacted = self.start(GPUDOCTOR, "explain", "a.rec", "--redact", "--json").stdout
        self.assertNotIn("time.sleep", redacted)

    def test_compare_shows_the_share_that_changed(self):
        self.why(STARVED, name="before")
        self.why(BUSY, name="after")
        _, report = self.report("compare", "before.json", "after.json")
        changes = {
            each["figure"]: each["after"] - each["before"]
            for each in report["differences"]["changes"]
        }
        self.assertGreater(changes["busy_share"], 0.5)
        self.assertLess(changes["host-work_share"], -0.5)
        self.assertEqual([each["id"] for each in report["differences"]["cured"]], ["gpu-starved"])

    def test_options_that_would_be_measured_are_refused(self):
        for options in ("--why=slow", "--guard"), ("--why=slow", "--no-markers"), ("--why=fast",):
            self.assertEqual(self.start(GPUDOCTOR, "watch", *options, "--", "true").returncode, 2)


if __name__ == "__main__":
    unittest.main()
