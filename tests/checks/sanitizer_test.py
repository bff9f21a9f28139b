"""How compute-sanitizer is run, and what becomes of its log. The logs have its formats."""

import json
import unittest
from pathlib import Path

from harness import PROGRAM, CheckTest

THREAD = "by thread (7,0,0) in block (2,0,0)"


class Sanitizer(CheckTest):
    def log(self, tool, *lines, times=1):
        kernel = self.folder / "blur.cu"
        kernel.write_text("__global__ void blur() {\n  tile[i] = in[i];\n  out[i] = tile[j];\n}\n")
        heading, *rest = (line.replace("FILE", str(kernel)) for line in lines)
        error = "".join(
            f"========= {line}\n" for line in (heading, *(f"    {x}" for x in rest), "")
        )
        (self.folder / f"{tool}.log").write_text(
            error * times + "========= ERROR SUMMARY: 1 error\n"
        )

    def calls(self):
        lines = (self.folder / "calls.jsonl").read_text().splitlines()
        keys = "tool", "kernel_name", "launch_count"
        return [tuple(json.loads(line)[key] for key in keys) for line in lines]

    def initcheck_stacks(self):
        calls = map(json.loads, (self.folder / "calls.jsonl").read_text().splitlines())
        return [call["show_backtrace"] for call in calls if call["tool"] == "initcheck"]

    def test_thousands_of_unset_reads_are_one_finding_with_all_three_lines(self):
        heading = "Uninitialized __global__ memory read of size 4 bytes"
        place = "at blur+0x90 in FILE:2"
        self.log("initcheck", heading, place, THREAD, "Address {address}", times=5000)
        finding = self.only(self.watch("--why wrong", PROGRAM, "one-launch"), "uninitialised-read")
        self.assertEqual(finding["location"]["line"], 2)
        self.assertIn("tile[i] = in[i];", self.text)
        self.assert_names(finding, "allocates", "launches")
        self.assertEqual([call[0] for call in self.calls()], ["memcheck", "initcheck"])

    def test_a_buffer_is_found_at_the_end_of_a_large_struct(self):
        heading = "Uninitialized __global__ memory read of size 4 bytes"
        self.log("initcheck", heading, "at reduce+0x90", THREAD, "Address {address}")
        alarms = self.watch("--why wrong", PROGRAM, "buffer-in-struct")
        self.assert_names(self.only(alarms, "uninitialised-read"), "fills the struct")

    def test_an_error_in_a_header_points_at_the_kernels_own_line(self):
        self.log(
            "initcheck",
            "Uninitialized __global__ memory read of size 4 bytes",
            "at atomicAdd+0x20 in /opt/cuda/include/device_atomic_functions.hpp:107",
            THREAD,
            "Address {address}",
            "    Device Frame: blur+0x10 in FILE:3",
        )
        finding = self.only(self.watch("--why wrong", PROGRAM, "one-launch"), "uninitialised-read")
        self.assertEqual((finding["kernel"], finding["location"]["line"]), ("blur(float*, int)", 3))

    def test_initcheck_takes_stacks_only_if_a_kernel_is_the_users(self):
        for case in "one-launch", "library-launch":
            self.assert_clean(self.watch("--why wrong", PROGRAM, case))
        self.assertEqual(self.initcheck_stacks(), ["device", "no"])

    def read_in_device_function(self, caller):
        heading = "Uninitialized __global__ memory read of size 4 bytes"
        frame = f"    Device Frame: {caller}"
        self.log("initcheck", heading, "at load_tile+0x90", THREAD, "Address 0x7f00", frame)
        alarms = self.watch("--why wrong", PROGRAM, "library-launch")
        self.assertEqual(self.initcheck_stacks(), ["no", "device"])
        self.assertEqual([each["id"] for each in self.report["findings"]], ["uninitialised-read"])
        return alarms

    def test_a_read_in_a_librarys_device_function_is_a_note(self):
        self.assert_clean(self.read_in_device_function("cub::DeviceScan+0x10"))

    def test_a_read_in_a_kernel_that_was_not_seen_launched_is_an_error(self):
        alarms = self.read_in_device_function("graph_node+0x10 in FILE:3")
        self.assertEqual(self.only(alarms, "uninitialised-read")["location"]["line"], 3)

    def test_a_librarys_own_reads_are_a_note(self):
        heading = "Uninitialized __global__ memory read of size 4 bytes"
        self.log("initcheck", heading, "at cub::DeviceScan+0x90", THREAD, "Address 0x7f00")
        self.assert_clean(self.watch("--why wrong", PROGRAM, "library-launch"))
        self.assertEqual([each["id"] for each in self.report["findings"]], ["uninitialised-read"])
        self.assertEqual(self.checks["racecheck"]["status"], "not-applicable")

    def test_a_copy_of_a_partly_unset_buffer_is_a_note_that_names_it(self):
        heading = "Host API memory access error at host access to {address} of size 4096 bytes"
        self.log(
            "initcheck", heading, "Uninitialized access at {address} on access by cudaMemcpy source"
        )
        self.assert_clean(self.watch("--why wrong", PROGRAM, "one-launch"))
        self.assert_names(self.report["findings"][0], "allocates")

    def test_a_race_has_both_lines(self):
        self.log(
            "racecheck",
            "Error: Race reported between Write access at blur+0x70 in FILE:2",
            "and Read access at blur+0x80 in FILE:3 [4096 hazards]",
        )
        finding = self.only(self.watch("--why wrong", PROGRAM, "one-launch"), "data-race")
        self.assertRegex(self.text, r"write +at .*blur.cu:2\n +read +at .*blur.cu:3")
        self.assertIn("__syncthreads", finding["fix"])
        self.assert_names(finding, "launches")

    def test_a_barrier_in_a_branch(self):
        heading = "Barrier error detected. Divergent thread(s) in block."
        self.log("synccheck", heading, "at blur+0x70 in FILE:3", THREAD)
        finding = self.only(self.watch("--why wrong", PROGRAM, "one-launch"), "data-race")
        self.assertEqual(finding["summary"], "only some threads of blur reach a barrier")

    def log_overrun(self, space="global", size="4,096"):
        self.log(
            "memcheck",
            f"Invalid __{space}__ write of size 4 bytes",
            "at blur+0x70 in FILE:3",
            THREAD,
            "Access to 0x7f0000001000 is out of bounds",
            f"and is 1 bytes after the nearest allocation at {{address}} of size {size} bytes",
        )

    def test_memcheck_names_the_buffer(self):
        self.log_overrun()
        finding = self.only(self.watch("--why wrong", PROGRAM, "one-launch"), "out-of-bounds")
        self.assert_names(finding, "allocates", "launches")

    def test_the_size_tells_two_buffers_at_one_address_apart(self):
        self.log_overrun(size="4,000")
        finding = self.only(
            self.watch("--why wrong", PROGRAM, "address-used-again"), "out-of-bounds"
        )
        self.assert_names(finding, "allocates again", "launches again")
        self.assertIn("a write, just past the buffer's end", self.text)

    def test_shared_memory_has_its_own_fix(self):
        self.log_overrun("shared")
        finding = self.only(self.watch("--why wrong", PROGRAM, "one-launch"), "out-of-bounds")
        self.assertIn("shared array's size", finding["fix"])

    def test_a_guard_pages_fault_gets_its_line_from_one_more_run(self):
        self.log_overrun()
        finding = self.only(self.watch("--why wrong", PROGRAM, "overrun"), "out-of-bounds")
        self.assertEqual(self.calls(), [("memcheck", ["kne=_Z4blurPfi"], None)])
        self.assertEqual((finding["location"]["line"], finding["confidence"]), (3, "confirmed"))

    def test_a_kernel_behind_a_long_loop_gets_a_pass_of_its_own(self):
        self.assert_clean(self.watch("--why wrong", PROGRAM, "long-loop"))
        expected = [("memcheck", [], 200), ("memcheck", ["kne=_Z4blurPfi"], 200)]
        self.assertEqual(self.calls()[:3], [*expected, ("initcheck", [], None)])

    def test_initcheck_says_which_kernel_lies_beyond_its_limit(self):
        self.assert_clean(self.watch("--why wrong", PROGRAM, "longer-loop"), 3)
        self.assertIn(("initcheck", [], 10_000), self.calls())
        self.assert_open("initcheck", "such as blur")

    def test_a_tool_that_does_not_finish_is_no_pass(self):
        (self.folder / "memcheck.log").write_text("")
        refusal = "========= Error: Device not supported.\n========= ERROR SUMMARY: 1 error\n"
        (self.folder / "initcheck.log").write_text(refusal)
        self.assert_clean(self.watch("--why wrong", PROGRAM, "one-launch"), 3)
        self.assert_open("memcheck", "did not finish")
        self.assert_open("initcheck", "Device not supported")

    def watch_hanging(self):
        alarms = self.watch("--why wrong", PROGRAM, "hangs-under-initcheck")
        self.assertFalse((self.folder / "was-not-stopped").exists())
        self.assertFalse(Path("/proc", (self.folder / "pid").read_text(), "exe").exists())
        return alarms

    def test_a_tool_that_hangs_after_an_error_is_stopped_and_the_error_reported(self):
        heading = "Uninitialized __global__ memory read of size 4 bytes"
        self.log("initcheck", heading, "at blur+0x90 in FILE:2", THREAD, "Address {address}")
        log = self.folder / "initcheck.log"
        cut_off = f"{heading}\n=========     at other+0x90 in /src/other.cu:1\n"
        log.write_text(log.read_text().replace("ERROR SUMMARY: 1 error\n", cut_off))
        finding = self.only(self.watch_hanging(), "uninitialised-read")
        self.assert_names(finding, "allocates before the hang", "hangs")
        self.assertEqual(self.checks["initcheck"]["status"], "failed")
        self.assertNotRegex(self.text, "(?i)kill|deadline|outlived")

    def test_a_tool_that_hangs_without_an_error_is_no_pass_and_the_others_still_run(self):
        (self.folder / "initcheck.log").write_text("")
        self.assert_clean(self.watch_hanging(), 3)
        self.assert_open("initcheck", "made no progress")
        self.assertEqual(self.checks["racecheck"]["status"], "passed")


if __name__ == "__main__":
    unittest.main()
