"""Sweeps of several parameters."""

import unittest

from harness import CommandTest, writes

ONCE = "--repeats=1"


def tiled():
    """It overruns its buffer where m is 3."""
    return writes("m * n", "m * n + (m == 3)") | {"parameters": {"n": 1, "m": 1, "k": 1}}


def outcomes(variant):
    return [
        (p["values"]["m"], p["values"]["n"], p["failed"]) for p in variant["sweep_grid"]["points"]
    ]


class Sweeps(CommandTest):
    def test_every_combination_is_run(self):
        sweeps = ("--sweep", "n=8,4", "--sweep", "m=2..4")
        status, [variant] = self.variants(tiled(), ONCE, *sweeps, "--record", "grid.rec")
        self.assertEqual(status, 1)
        self.assertEqual(outcomes(variant), [(m, n, m == 3) for m in (2, 3, 4) for n in (4, 8)])
        self.assertEqual(variant["sweep_grid"]["first_failure"], {"m": 3, "n": 4})
        self.assertNotIn("sweep", variant)
        files = ("r.txt", "r.md", "r.html", "r.xml", "r.sarif")
        self.gpudoctor("explain", "grid.rec", *(f"--report={file}" for file in files))
        for file in files:
            text = (self.folder / file).read_text()
            self.assertIn("Fails at 2 of 6 points", text, file)
            self.assertIn("It fails exactly where m is 3", text, file)

    def test_a_file_sweeps_several_and_the_command_line_overrides_it(self):
        scenario = tiled() | {"variants": [{"name": "a", "sweep": {"n": [4, 8], "m": [1, 2]}}]}
        self.assertEqual(len(outcomes(self.variants(scenario, ONCE)[1][0])), 4)
        for arguments, parameter in ((("--set", "m=4"), "n"), (("--sweep", "k=1,2"), "k")):
            sweep = self.variants(scenario, ONCE, *arguments)[1][0]["sweep"]
            self.assertEqual((sweep["parameter"], len(sweep["points"])), (parameter, 2))

    def test_a_long_table_is_folded(self):
        scenario = {"version": 1, "parameters": {"m": 1, "n": 1}, "kernel": writes(4, 4)["kernel"]}
        sweeps = ("--sweep", "m=1..4", "--sweep", "n=1..8")
        text = self.gpudoctor("run", self.save(scenario), ONCE, *sweeps).stdout
        self.assertIn("28 more, the same", text)
        self.assertIn("No failure in 32 points, up to m=4, n=8", text)

    def test_too_many_points_are_refused_before_the_gpu_is_touched(self):
        never = {"CUDA_DOUBLE_HANG_IN": "cuInit"}
        sweeps = [f"--sweep={name}=1..1000" for name in "mnk"]
        file = self.save(tiled())
        self.assert_refused(["run", file, *sweeps], "1000 x 1000 x 1000", "1,000 points", **never)
        self.assert_refused(["run", file, "--sweep=n=1", "--sweep=n=2"], "n is given twice")
        many = list(range(40))
        self.save(tiled() | {"variants": [{"name": "a", "sweep": {"m": many, "n": many}}]})
        self.assert_refused(["run", file], "/variants/0/sweep", "40 x 40", **never)


if __name__ == "__main__":
    unittest.main()
