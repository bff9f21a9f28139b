"""Which line a finding points at, and when it is printed."""

import os
import subprocess
import unittest
from xml.etree import ElementTree

from harness import ENVIRONMENT, PythonTest


class OwnCode(PythonTest):
    def test_a_package_in_between_is_named_beside_the_users_line(self):
        finding = self.finding("import trainer\ntrainer.fit()  # here", "illegal-address")
        self.assertRegex(finding["evidence"][0], r"inside: __init__.py:\d+ in fit")

    def test_an_installed_program_gets_its_line_outside_the_framework(self):
        place = self.watch_words(["-m", "trainer"])[0]["location"]
        self.assertTrue(place["file"].endswith("trainer/__main__.py"), place)
        self.assertEqual(place["source"], "torch.compute(faults=True)")

    def test_generated_code_is_passed_over(self):
        generated = self.folder / "cache/ab" / ("cab" + "x" * 49 + ".py")
        generated.parent.mkdir(parents=True)
        generated.write_text(
            "def call():\n  # Source Nodes: [y], Original ATen: [aten.index]\n  torch.compute(True)"
        )
        code = f"""
            name = {str(generated)!r}
            exec(compile(open(name).read(), name, "exec"))
            exec("def wrapper(): call()")
            from torch._dynamo.eval_frame import wrap

            @wrap
            def compiled():
                wrap(wrapper)()  # function

            compiled()  # here
        """
        finding = self.finding(code, "illegal-address")
        self.assertIn("fused aten.index", finding["evidence"][0])
        self.assert_mentions(finding, "compiled", "function")

    def test_a_program_from_the_command_line(self):
        place = self.watch_words(["-c", "import torch\ntorch.compute(True)"])[0]["location"]
        self.assertEqual((place["file"], place["line"]), ("<string>", 2))

    def test_a_file_that_has_gone_or_changed_keeps_its_line_and_loses_its_text(self):
        for change in ("os.remove(__file__)", "open(__file__, 'w').write('x\\n' * 9)"):
            code = f"import os, time\ntime.sleep(0.3)\n{change}\ntorch.compute(True)  # here"
            self.assertNotIn("source", self.finding(code, "illegal-address")["location"])
            self.assertIn("its lines are not shown", self.done.stderr)

    def test_a_file_saved_on_windows(self):
        text = "\ufeffimport torch; torch.compute(True)  # café\r\n"
        (self.folder / "a.py").write_bytes(text.encode())
        self.assertEqual(self.watch_words(["a.py"])[0]["location"]["source"], text[1:-2])

    def test_a_recording_has_the_text_and_redaction_removes_it(self):
        self.finding("torch.compute(faults='secret')  # here", "illegal-address", "--record=a.rec")
        (self.folder / "train.py").unlink()
        self.assertIn("faults='secret'", self.gpudoctor("explain", "a.rec").stdout)
        done = self.gpudoctor("explain", "a.rec", "--redact", "--record=b.rec", "--report=b.html")
        self.assertIn("train.py:2", done.stdout)
        written = [(self.folder / name).read_text() for name in ("b.rec", "b.html")]
        self.assertNotIn("secret", done.stdout + "".join(written))


class Products(PythonTest):
    """cuBLAS splits a product into several kernels."""

    def product_that_fails(self, step):
        source = """
            typedef void Launch(void*, int, int, int, int, int, int, int, void*, void**, void**);
            void product(Launch* launch, void* first, void* second, int error) {
              long zero = 0;
              launch(first, 1, 1, 1, 1, 1, 1, 0, 0, (void*[]){&zero}, 0);
              launch(second, 1, 1, 1, 1, 1, 1, 0, 0, (void*[]){&error}, 0);
            }
        """
        build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", self.folder / "libcublas.so"]
        subprocess.run(build, input=source, text=True, check=True)
        code = f"""
            import ctypes
            cublas = ctypes.CDLL("./libcublas.so")
            kernels = torch.KERNELS["sleep"], torch.KERNELS["fault"]
            for step in range(100):
                torch.compute()
                cublas.product(torch.cuda.cuLaunchKernel, *kernels, 700 * (step == {step}))  # here
        """
        return self.finding(code, "illegal-address")

    def test_an_early_fault_has_one_suspect(self):
        finding = self.product_that_fails(3)
        self.assertEqual((finding["kernel"], finding["confidence"]), ("fault", "confirmed"))

    def test_a_late_fault_keeps_its_line_and_names_both_kernels(self):
        finding = self.product_that_fails(90)
        self.assertEqual(sorted(finding["suspects"]), ["fault", "sleep"])
        self.assertEqual(finding["confidence"], "likely")


class SafeRepeats(PythonTest):
    """The double lets any kernel fault, which shows where the markers were."""

    SUM = "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_addIfEEEEv_fault"
    LOSS = "_ZN2at6native29vectorized_elementwise_kernelILi4EZ29binary_cross_entropy_outEEv_fault"

    def loop(self, kernel, step, before_fault="pass"):
        """Three sums, a fourth kernel that faults in this step, and a sum."""
        return f"""
            import ctypes
            torch.KERNELS |= {{"sum": torch.kernel("{self.SUM}"), "own": torch.kernel("{kernel}")}}
            spare = torch.Tensor(1, real=True)
            for step in range(500):
                if step == {step}:
                    {before_fault}
                torch.launch("sum", ctypes.c_int(0))
                torch.launch("sum", ctypes.c_int(0))
                torch.launch("sum", ctypes.c_int(0))
                torch.launch("own", ctypes.c_int(700 * (step == {step})))  # here
                torch.launch("sum", ctypes.c_int(0))
            torch.synchronize()
        """

    def assert_only_suspect(self, code):
        self.assertEqual(self.finding(code, "illegal-address")["confidence"], "confirmed")

    def test_they_share_a_marker_and_the_report_lists_their_lines(self):
        [finding] = self.watch(self.loop(self.SUM, 480))
        self.assertEqual((finding["id"], finding["confidence"]), ("illegal-address", "likely"))
        self.assertIn(f"train.py:{self.line_marked('here')} ", str(finding["evidence"]))
        self.assertIn("--pinpoint", str(finding["evidence"]))

    def test_the_first_launch_has_its_own_marker(self):
        self.assert_only_suspect(self.loop(self.SUM, 0))

    def test_so_has_the_first_after_a_buffer_was_freed(self):
        self.assert_only_suspect(self.loop(self.SUM, 480, "torch.cuda.cuMemFree_v2(spare.block)"))

    def test_slow_launches_are_timed_one_by_one(self):
        code = f"""
            import ctypes
            torch.KERNELS["slow"] = torch.kernel("{self.SUM.replace("fault", "sleep")}")
            for step in range(12):
                torch.launch("slow", ctypes.c_int(150))
                torch.launch("slow", ctypes.c_int(150))
            torch.synchronize()
        """
        findings = self.watch(code, "--hang-after=900ms")
        self.assertEqual([each["id"] for each in findings], ["serial-kernel"], self.done.stderr)

    def test_a_kernel_that_depends_on_its_data_stays_the_only_suspect(self):
        for kernel in self.LOSS, "my_MulFunctor_fault", "my_gemm_fault":
            with self.subTest(kernel):
                self.assert_only_suspect(self.loop(kernel, 480))


class Backward(PythonTest):
    def test_a_built_in_gradient_points_at_its_forward_operation(self):
        for where in ("", "on_this_thread=True"):
            code = f"""
                torch.operation()
                torch.operation(gradient_faults=True)  # here
                torch.operation()
                torch.backward({where})  # backward
            """
            finding = self.finding(code, "illegal-address")
            self.assertEqual(
                [each["role"] for each in finding["locations"][:2]], ["forward", "launch"]
            )
            self.assert_mentions(finding, "backward", "backward")

    def test_a_custom_function_points_at_its_own_line(self):
        code = """
            def gradient():
                torch.compute(faults=True)  # here

            torch.apply(gradient)  # forward
            torch.backward()  # backward
        """
        finding = self.finding(code, "illegal-address")
        self.assert_mentions(finding, "forward", "forward")
        self.assert_mentions(finding, "backward", "backward")

    def test_threads_number_their_operations_separately(self):
        code = """
            import threading
            torch.operation(gradient_faults=True)  # here
            thread = threading.Thread(target=lambda: torch.operation())
            thread.start()
            thread.join()
            torch.backward()
        """
        self.finding(code, "illegal-address")

    def test_a_pass_that_raised_leaves_no_trace(self):
        code = """
            torch.operation(gradient_raises=True)
            assert not torch.backward(on_this_thread=True)
            torch.compute(faults=True)  # here
        """
        self.assertNotIn("backward", str(self.finding(code, "illegal-address")["evidence"]))


class Graphs(PythonTest):
    def test_a_fault_in_a_replay_points_at_the_capture(self):
        code = """
            with torch.Graph() as graph:
                torch.compute(faults=True)  # here
            graph.replay()  # replay
        """
        self.assert_mentions(self.finding(code, "illegal-address"), "replayed", "replay")

    FREED = """
        data = torch.Tensor(64, real=True)
        with torch.Graph() as graph:
            data.fill()  # here
        graph.replay()
        torch.synchronize()
        block = data.block
        del data  # freed
        {}
        graph.replay()
    """

    def test_a_tensor_that_was_freed_since_is_a_warning(self):
        finding = self.finding(self.FREED.format(""), "use-after-free")
        self.assertEqual(finding["severity"], "warning")
        self.assert_mentions(finding, "freed", "freed")
        self.assertIn("copy_", finding["fix"])

    def test_another_tensor_at_its_address_does_not_mend_it(self):
        reuse = "torch.library.torch_allocate(torch.c_size_t(1024), block, 0)"
        self.finding(self.FREED.format(reuse), "use-after-free")

    def test_it_is_an_error_once_the_replay_faults(self):
        finding = self.finding(
            self.FREED.format("torch.cuda.cuMemFree_v2(block)"), "use-after-free"
        )
        self.assertEqual(finding["severity"], "error")

    def test_tensors_of_the_capture_and_those_freed_after_the_last_replay_are_fine(self):
        self.assert_healthy("""
            data = torch.Tensor(1, real=True)
            block = torch.Tensor(1, real=True).block
            with torch.Graph() as graph:
                data.fill()
                torch.library.torch_allocate(torch.c_size_t(8), block, 0)
                torch.launch("write", block, torch.c_int(1))
            torch.library.torch_free(block, torch.c_size_t(8))
            graph.replay()
            torch.synchronize()
            del data
        """)

    def test_the_first_illegal_call_of_a_capture(self):
        code = """
            with torch.Graph():
                torch.compute()
                try:
                    value = getattr(torch, "synchronize")()  # here
                finally:
                    torch.compute()
        """
        finding = self.finding(code, "graph-capture")
        self.assertEqual((finding["severity"], finding["split_from"]), ("error", "cuda-error"))
        self.assertIn("read on the host", finding["summary"])


class Moment(PythonTest):
    def test_a_program_that_lives_on_gets_its_diagnosis_at_once_and_only_once(self):
        self.save("torch.compute(True)\ntorch.cuda.cuCtxSynchronize()\ninput()")
        command = ["timeout", "60", os.environ["GPUDOCTOR"], "watch", "--", self.python, "train.py"]
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.folder, env=ENVIRONMENT, **pipes) as watched:
            early = ""
            while "gpudoctor: " not in early and (line := watched.stderr.readline()):
                early += line
            watched.stdin.write("\n")
            watched.stdin.close()
            late = watched.stderr.read()
        self.assertRegex(early, r"(?s)error\[illegal-address\].*train.py:2.*still running")
        self.assertRegex(late, r"shown above: illegal-address at .*train.py:2")
        self.assertNotIn("error[", late)
        self.assertEqual(watched.returncode, 1)

    def test_a_program_that_is_slow_to_exit_gets_one_report(self):
        code = """
            import time

            class Slow:
                def __del__(self, sleep=time.sleep):
                    sleep(2)

            slow = Slow()
            torch.compute(True)  # here
            torch.cuda.cuCtxSynchronize()
        """
        self.finding(code, "illegal-address")
        self.assertNotIn("still running", self.done.stderr)

    def test_a_rank_that_is_killed_early_leaves_a_recording_that_is_no_pass(self):
        code = "import os, time\ntime.sleep(2)\nos.kill(os.getppid(), 9)"
        self.gpudoctor("watch", "--record=a.rec", "--", self.python, self.save(code))
        self.assertEqual(self.gpudoctor("explain", "a.rec").returncode, 3)

    def test_the_recording_has_the_fault_if_a_launcher_kills_us_during_the_exit(self):
        code = """
            import os, time

            class Slow:
                def __del__(self, sleep=time.sleep, kill=os.kill, parent=os.getppid()):
                    sleep(2)
                    kill(parent, 9)

            slow = Slow()
            torch.compute(True)  # here
            torch.cuda.cuCtxSynchronize()
        """
        done = self.gpudoctor("watch", "--record=a.rec", "--", self.python, self.save(code))
        self.assertEqual(done.returncode, -9)
        place = f"train.py:{self.line_marked('here')}"
        self.assertIn(place, self.gpudoctor("explain", "a.rec").stdout)

    def test_the_test_that_faulted_is_named(self):
        code = """
            def check():
                torch.compute(faults=True)  # here

            def test_first():
                torch.synchronize()

            def test_second():
                check()

            def test_third():
                torch.synchronize()
        """
        name = self.save(code, "test_model.py")
        words = ["-m", "pytest", "-p", "no:cacheprovider", name]
        [finding] = self.watch_words(words, "--report=r.xml")
        self.assertEqual(finding["location"]["line"], self.line_marked("here"))
        self.assertRegex(self.done.stderr, "test_model.py::test_second; every later test")
        case = ElementTree.parse(self.folder / "r.xml").find(".//testcase")
        self.assertEqual(case.get("name"), "illegal-address: test_model.py::test_second")


class Unused(PythonTest):
    BUSY = """
        import time
        while time.process_time() < 5:
            {}
    """

    def test_computing_on_the_host_alone_is_a_warning(self):
        [finding] = self.watch(self.BUSY.format("pass"))
        self.assertEqual((finding["id"], finding["severity"]), ("gpu-unused", "warning"))
        self.assertEqual((finding["location"]["line"], self.done.returncode), (1, 0))

    def test_a_program_that_only_copies_or_sleeps_is_fine(self):
        copies = "torch.cuda.cuMemsetD8_v2(data.block, 0, torch.c_size_t(8))"
        self.assert_healthy(
            "data = torch.Tensor(1, real=True)\nif True:" + self.BUSY.format(copies)
        )
        self.assert_healthy("import time\ntime.sleep(4)")


if __name__ == "__main__":
    unittest.main()
