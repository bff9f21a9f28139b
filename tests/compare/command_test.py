"""`compare` as users run it. GPUDOCTOR names the executable; probes see the driver's double."""

import gzip
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

LEAK = {"id": "memory-leak", "severity": "warning"}
GRID = {"id": "grid-limit", "severity": "error", "kernel": "blur(float*, int)"}


def run(*findings, peak=1000, wall=100, **more):
    figures = {"memory": {"peak_bytes": peak}, "timings": {"wall_ms": wall}}
    return {"schema": 1, "command": "watch", "findings": findings} | figures | more


def scenario(*variants):
    listed = [run() | {"name": name, "status": status} for name, status in variants]
    return run(command="run", scenarios=[{"name": "s", "variants": listed}])


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def gpudoctor(self, *arguments, **settings):
        return subprocess.run(
            [os.environ["GPUDOCTOR"], *arguments],
            cwd=self.folder,
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=False,
        )

    def compare(self, *arguments):
        """Reports are saved as 0.json, 1.json and so on. Returns the exit code."""
        words = []
        for number, argument in enumerate(arguments):
            if isinstance(argument, str):
                words.append(argument)
                continue
            text = argument if isinstance(argument, bytes) else json.dumps(argument).encode()
            words.append(f"{number}.json")
            (self.folder / words[-1]).write_bytes(text)
        done = self.gpudoctor("compare", *words, "--json")
        self.errors = done.stderr
        self.report = json.loads(done.stdout or "{}")
        self.assertEqual(self.gpudoctor("compare", *words).returncode, done.returncode)
        return done.returncode

    def ids(self, kind):
        return [finding["id"] for finding in self.report["differences"][kind]]


class Runs(Command):
    def test_new_cured_and_unchanged(self):
        self.assertEqual(self.compare(run(LEAK), run(GRID)), 1)
        self.assertEqual((self.ids("new"), self.ids("cured")), (["grid-limit"], ["memory-leak"]))
        self.assertEqual(self.compare(run(GRID), run(GRID)), 0)
        self.assertEqual(self.ids("unchanged"), ["grid-limit"])

    def test_another_kernel_or_a_graver_finding_is_new(self):
        self.assertEqual(self.compare(run(GRID), run(GRID | {"kernel": "scan()"})), 1)
        self.assertEqual(self.compare(run(LEAK), run(LEAK | {"severity": "error"})), 1)

    def test_fail_on_and_ignore(self):
        self.assertEqual(self.compare(run(), run(LEAK)), 0)
        self.assertEqual(self.compare(run(), run(LEAK), "--fail-on=warning"), 1)
        self.assertEqual(self.compare(run(), run(GRID), "--ignore=grid-limit:scan"), 1)
        self.assertEqual(self.compare(run(), run(GRID), "--ignore=grid-limit:blur"), 0)
        self.assertTrue(self.report["findings"][0]["ignored"])
        self.assertEqual(self.compare(run(), run(GRID | {"ignored": True})), 0)

    def test_thresholds(self):
        for after, thresholds, status in (
            (run(peak=9000), [], 0),
            (run(peak=1100, wall=110), ["10%"], 0),
            (run(peak=1101), ["10%"], 1),
            (run(wall=111), ["10%"], 1),
            (run(peak=1, wall=1), ["0%"], 0),
            (run(wall=900), ["memory=1%"], 0),
            (run(wall=140), ["time=50%", "1%"], 0),
            (run(memory={}), ["10%"], 3),
            *((run(), [text], 2) for text in ("0.1", "-5%", "nan%", "ten", "size=1%")),
        ):
            options = [f"--threshold={text}" for text in thresholds]
            self.assertEqual(self.compare(run(), after, *options), status, (after, thresholds))

    def test_what_was_not_examined_is_no_pass_and_cures_nothing(self):
        for after in (run(not_examined="no driver"), run(program_exit={"code": 1})):
            self.assertEqual(self.compare(run(GRID), after), 3)
            self.assertEqual(self.ids("cured"), [])
        self.assertEqual(self.compare(run(not_examined="no driver"), run()), 3)

    def test_a_baseline_that_crashed_sets_no_limit(self):
        crashed = run(GRID, wall=1, program_exit={"code": 1})
        self.assertEqual(self.compare(crashed, run(), "--threshold=10%"), 0)
        self.assertIn("threshold does not apply", self.report["caveats"][0])

    def test_scenarios_are_compared_by_variant(self):
        before = scenario(("a", "passed"), ("b", "passed"))
        self.assertEqual(self.compare(before, before), 0)
        self.assertEqual(self.report["differences"]["changes"][0]["subject"], "s/a")
        self.assertEqual(self.compare(before, scenario(("a", "passed"), ("b", "failed"))), 1)
        self.assertEqual(self.compare(before, scenario(("a", "passed"), ("b", "skipped"))), 3)
        self.assertEqual(self.compare(before, scenario(("a", "passed"))), 3)

    def test_files_as_they_are_really_saved(self):
        text = json.dumps(run(GRID), indent=1).replace("\n", "\r\n")
        for saved in (
            text.encode("utf-8-sig"),
            text.encode("utf-16"),
            gzip.compress(text.encode()),
        ):
            self.assertEqual(self.compare(run(), saved), 1)

    def test_bad_input(self):
        self.assertEqual(self.compare(run(), run(schema=77)), 2)
        self.assertRegex(self.errors, r"1\.json.*format 77.*up to 1")
        for bad in (
            b"",
            b"{",
            b"[]",
            b"[" * 100000,
            run(peak=-1),
            {"schema": 1, "command": "list"},
        ):
            self.assertEqual(self.compare(run(), bad), 2)
            self.assertIn("1.json", self.errors)
        for arguments in ([run()], [run(), run(), run()], [run(), run(command="probe")]):
            self.assertEqual(self.compare(*arguments), 2)


class Spread(Command):
    def gate(self, before, after):
        status = self.compare(run(timings=before), run(timings=after), "--threshold=10%")
        self.caveats = " ".join(self.report.get("caveats", []))
        return status

    def test_a_time_must_grow_beyond_the_threshold_and_both_spreads(self):
        for figure in ("wall", "kernel"):
            for ms, spread, status in ((120, 2, 1), (109, 0, 0), (120, 10, 0), (121, 10, 1)):
                with self.subTest(figure=figure, ms=ms, spread=spread):
                    before = {f"{figure}_ms": 100, f"{figure}_spread_ms": spread}
                    self.assertEqual(self.gate(before, before | {f"{figure}_ms": ms}), status)
                    self.assertNotIn("no spread", self.caveats)

    def test_a_pass_says_that_the_spread_may_hide_a_slowdown(self):
        before = {"kernel_ms": 100, "kernel_spread_ms": 20}
        self.assertEqual(self.gate(before, {"kernel_ms": 125, "kernel_spread_ms": 10}), 0)
        change = self.report["differences"]["changes"][-1]
        self.assertEqual((change["spread"], change["within_spread"]), (30, True))
        self.assertRegex(self.caveats, "a slowdown within it passes.*varies by 30 ms around 100 ms")

    def test_without_a_spread_the_threshold_alone_decides_and_that_is_said(self):
        once, repeated = {"kernel_ms": 100}, {"kernel_ms": 111, "kernel_spread_ms": 50}
        self.assertEqual(self.gate(once, repeated), 1)
        self.assertRegex(self.caveats, r"A time in 0\.json has no spread.*--repeats")
        self.assertEqual(self.gate(once, once), 0)
        self.assertIn("0.json and 1.json has no spread", self.caveats)
        self.compare(run(), run(), "--threshold=memory=10%")
        self.assertNotIn("caveats", self.report)

    def test_the_start_up_of_a_single_kernel_is_not_gated(self):
        before = {"wall_ms": 300, "kernel_ms": 1, "kernel_spread_ms": 0, "wall_comparable": False}
        self.assertEqual(self.gate(before, before | {"wall_ms": 900}), 0)
        self.assertIn("does not apply to the time in all", self.caveats)
        self.assertEqual(self.gate(before, before | {"kernel_ms": 1.2}), 1)

    def test_a_damaged_spread_is_refused(self):
        for spread in (-1, "wide"):
            self.assertEqual(self.gate({"wall_ms": 1}, {"wall_ms": 9, "wall_spread_ms": spread}), 2)


class Machines(Command):
    def probe(self, host, **settings):
        return json.loads(self.gpudoctor("probe", "--json", **settings).stdout) | {"host": host}

    def setUp(self):
        super().setUp()
        self.fleet = [self.probe(f"node{number}") for number in range(3)]

    def odd_ones(self):
        return [(odd["topic"], odd["machines"]) for odd in self.report["differences"]["odd_ones"]]

    def test_an_odd_one_is_a_warning(self):
        self.assertEqual(self.compare(*self.fleet, "--fail-on=warning"), 0)
        for topic, setting in (
            ("link", {"NVML_DOUBLE_LINK_WIDTH": "8"}),
            ("memory", {"CUDA_DOUBLE_TOTAL_MIB": "40960"}),
            ("memory", {"CUDA_DOUBLE_OTHERS_MIB": "20000"}),
            ("health", {"NVML_DOUBLE_REMAPPED_ROWS": "2"}),
        ):
            odd = self.probe("odd1", **setting)
            self.assertEqual(self.compare(odd, *self.fleet), 0)
            self.assertEqual(self.odd_ones(), [(topic, ["odd1"])])
            self.assertEqual(self.compare(odd, *self.fleet, "--fail-on=warning"), 1)

    def test_a_link_at_rest_is_not_odd(self):
        self.compare(self.probe("idle", NVML_DOUBLE_LINK_GENERATION="1"), *self.fleet)
        self.assertEqual(self.odd_ones(), [])

    def test_a_broken_machine_fails(self):
        broken = self.probe("gpu1", CUDA_DOUBLE_INIT_ERROR="100")
        self.assertEqual(self.compare(*self.fleet, broken), 1)
        self.assertIn(("devices", ["gpu1"]), self.odd_ones())
        self.assertEqual(self.report["findings"][0]["process"]["host"], "gpu1")
        self.compare(*self.fleet, broken, "--redact")
        self.assertNotRegex(json.dumps(self.report), r"gpu1|node\d")

    def test_two_machines_have_no_usual_value(self):
        self.compare(self.fleet[0], self.probe("node0", NVML_DOUBLE_LINK_WIDTH="8"))
        self.assertEqual(self.odd_ones(), [("link", ["0.json"]), ("link", ["1.json"])])

    def test_a_damaged_file_is_named_and_the_rest_are_used(self):
        for bad in (b"", b'{"schema": 1, "comm', bytes(100), run()):
            self.assertEqual(self.compare(bad, *self.fleet), 3)
            self.assertEqual(self.report["differences"]["reports"], 3)
            self.assertIn("0.json", " ".join(self.report["caveats"]))


if __name__ == "__main__":
    unittest.main(verbosity=2)
