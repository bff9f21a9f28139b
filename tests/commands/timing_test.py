"""Warm-up and repeats. The programs state their own times, so no test depends on a clock."""

import unittest

from harness import CommandTest, one_kernel, python_program, writes

# It counts its runs, reports the time that its arguments give for this one, and fails on "fail".
TIMED = """import json, os, sys
with open("runs", "a") as runs:
    word = sys.argv[1 + runs.tell()]
    runs.write("x")
if word == "fail":
    sys.exit("the output file exists")
if word == "fault":
    sys.exit("RuntimeError: CUDA error: an illegal memory access was encountered")
with open(os.environ["GPUDOCTOR_OBSERVATIONS"], "a") as file:
    print(json.dumps(dict(timing=dict(kernel="k", ms=float(word)))), file=file)
"""


class Commands(CommandTest):
    def timed(self, times, *arguments, **keys):
        """Returns the variant and the number of its runs."""
        (self.folder / "runs").write_text("")
        variant = {"name": "a", "command": [*python_program(TIMED), *map(str, times)]}
        scenario = {"version": 1, "parameters": {"n": 1}, "variants": [variant], **keys}
        self.status, [variant] = self.variants(scenario, *arguments)
        return variant, len((self.folder / "runs").read_text())

    def kernel_time(self, variant):
        return [variant["timings"].get(key) for key in ("kernel_ms", "kernel_spread_ms", "repeats")]

    def test_the_first_run_warms_up_and_the_rest_give_a_median_and_a_spread(self):
        variant, runs = self.timed([900, 12, 10, 17, 11, 13], "--repeats=5", "--record=a.rec")
        self.assertEqual((self.kernel_time(variant), runs), ([12, 2, 5], 6))
        self.assertIn("wall_spread_ms", variant["timings"])
        self.assertNotIn("wall_comparable", variant["timings"])
        self.assertIn("12 ms (spread 2 ms)", self.gpudoctor("explain", "a.rec").stdout)

    def test_the_spread_of_many_repeats_leaves_out_the_outliers(self):
        variant, runs = self.timed([500, *range(10, 18), 1], "--warmup=0", "--repeats=10")
        self.assertEqual((self.kernel_time(variant), runs), ([13.5, 5, 10], 10))

    def test_one_repeat_runs_once_and_the_command_line_overrides_the_file(self):
        variant, runs = self.timed([5], repeats=1)
        self.assertEqual((self.kernel_time(variant), runs), ([5, None, None], 1))
        variant, runs = self.timed([9, 9, 4, 6], "--repeats=2", repeats=1, warmup=2)
        self.assertEqual((self.kernel_time(variant), runs), ([5, 2, 2], 4))

    def test_a_sweep_is_repeated_only_on_request_and_its_spreads_add_up(self):
        self.assertEqual(self.timed([1, 2], "--sweep=n=1,2")[1], 2)
        variant, _ = self.timed([9, 1, 3, 9, 10, 20], "--sweep=n=1,2", "--repeats=2")
        self.assertEqual(self.kernel_time(variant), [17, 12, 2])
        self.assertEqual(self.kernel_time(variant["sweep"]["points"][1]), [15, 10, 2])

    def test_a_failed_program_is_not_repeated(self):
        variant, runs = self.timed(["fail"], "--repeats=5")
        self.assertEqual((self.status, runs, variant["timings"]["wall_comparable"]), (1, 1, False))

    def test_a_failed_repeat_is_told_and_changes_nothing_else(self):
        variant, runs = self.timed([5, 6, "fail"], "--repeats=5")
        self.assertEqual((self.status, runs, self.kernel_time(variant)), (0, 3, [5, None, None]))
        self.assertRegex(variant["caveats"][0], "the output file exists.*--repeats 1")

    def test_a_repeat_with_a_gpu_error_fails_the_variant(self):
        variant, runs = self.timed([5, 6, "fault"], "--repeats=5")
        self.assertEqual((self.status, runs), (1, 3))
        self.assertEqual(variant["findings"][0]["id"], "illegal-address")
        self.assertIn("comes and goes", " ".join(variant["caveats"]))

    def test_a_command_of_the_user_runs_once_unless_more_is_asked_for(self):
        self.assertEqual(self.timed([5] * 6)[1], 1)

    def test_one_slow_repeat_in_five_does_not_widen_the_spread(self):
        variant, _ = self.timed([20, 20, 35, 20, 20], "--warmup=0", "--repeats=5")
        self.assertEqual(self.kernel_time(variant), [20, 0, 5])

    def test_bad_counts(self):
        for option in ("--repeats=0", "--repeats=1001", "--warmup=-1", "--repeats=1.5"):
            self.assert_refused(["run", "context-leak", option], option.partition("=")[0])
        self.assert_refused(["run", "context-leak", "--replay", "--repeats=2"], "runs nothing")
        self.assert_refused(["run", self.save(writes() | {"repeats": 0.5})], "/repeats")


class Kernels(CommandTest):
    def test_a_kernel_is_repeated_by_default(self):
        timings = self.variants(writes(check=1))[1][0]["timings"]
        self.assertGreaterEqual(timings["repeats"], 5)
        self.assertIn("kernel_spread_ms", timings)
        self.assertIs(timings["wall_comparable"], False)

    def test_repeats_change_nothing_but_the_times(self):
        def untimed(scenario, repeats):
            [variant] = self.variants(scenario, f"--repeats={repeats}")[1]
            # Which call notices a fault varies from run to run.
            variant["findings"] = [(each["id"], each["summary"]) for each in variant["findings"]]
            varying = ("timings", "free_memory", "errors")
            return {key: value for key, value in variant.items() if key not in varying}

        for scenario in (writes(fill="i", check=1), writes(written=90), writes(written=120)):
            self.assertEqual(untimed(scenario, 7), untimed(scenario, 1))

    def test_a_kernel_that_works_in_place_gets_its_data_back(self):
        (self.folder / "kernels.cu").write_text("__global__ void consume(float* data) {}")
        scenario = one_kernel(
            [{"name": "data", "count": "MiB", "fill": 7, "check": "i ? 7 : 0"}], "consume"
        )
        # The second budget has no room for a copy of the buffer.
        for arguments in ((), ("--free-memory=518MiB",)):
            status, [variant] = self.variants(scenario, "--repeats=3", *arguments)
            self.assertEqual((status, variant["timings"].get("repeats")), (0, 3), variant)

    def test_a_faulting_kernel_is_not_repeated_and_a_long_one_only_on_request(self):
        faulting = self.variants(writes(written="2^30"), "--repeats=3")[1][0]
        self.assertNotIn("repeats", faulting["timings"])
        slow = one_kernel([{"name": "ms", "value": 510}], "sleep", grid=1000, block=128)
        self.assertNotIn("repeats", self.variants(slow)[1][0]["timings"])
        asked = self.variants(slow, "--repeats=2", "--warmup=0")[1][0]
        self.assertEqual(asked["timings"]["repeats"], 2)


if __name__ == "__main__":
    unittest.main()
