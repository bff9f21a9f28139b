"""Mistakes are named with exit 2, even where there is no GPU to run on."""

import unittest

from harness import NO_GPU, CommandTest, one_kernel, writes


class CommandLine(CommandTest):
    def test_each_mistake_is_named(self):
        for line, words in {
            "rnu": "did you mean 'run'",
            "run context-leek": "did you mean 'context-leak'",
            "run context-leak --set call=3": "did you mean 'calls'",
            "run context-leak --variant fix": "did you mean 'fixed'",
            "run context-leak --set calls=-1": "negative",
            "run context-leak --set calls=many": "not a number",
            "run context-leak --set calls=1e30": "out of range",
            "run context-leak --set calls=2.5": "whole number",
            "run context-leak --free-memory 12parsecs": "unknown unit",
            "run context-leak --sweep calls=1..2000": "1,000 points",
            "run context-leak --sweep calls=1,2 --set calls=3": "both",
            "run context-leak --as rtx4090": "did you mean 'rtx-4090'",
            "run context-leak --replay --set calls=3": "cannot be changed",
            "run context-leak --ignore context-leek": "did you mean 'context-leak'",
            "run missing.json": "missing.json",
            "probe --report nowhere/report.json": "cannot write",
            "explain kernels.cu --record kernels.cu": "would be overwritten",
            "init kernels.cu --kernel read -o kernels.cu --force": "would be overwritten",
            "probe --report a.json --record ./a.json": "two outputs",
            "run context-leak --deadline 0": "more than 0",
            "watch --hang-after 0s -- true": "more than 0",
            "list --report list.json": "makes no report",
            "demo --as t4": "cannot be changed",
            "watch -- ./missing": "cannot run",
        }.items():
            with self.subTest(line):
                self.assert_refused(line.split(), words, **NO_GPU)
        self.assertEqual([file.name for file in self.folder.iterdir()], ["kernels.cu"])

    def test_an_option_without_effect_is_mentioned(self):
        result = self.gpudoctor("list", "--as", "t4")
        self.assertEqual(result.returncode, 0)
        self.assertIn("list takes no notice of --as", result.stderr)


class ScenarioFile(CommandTest):
    def refused(self, scenario, *words):
        self.assert_refused(["run", self.save(scenario)], "my.json", *words, **NO_GPU)

    def test_its_form(self):
        self.refused('{\n"version": 1,\n}', "line 3")
        self.refused('{"version": 1, "version": 1}', "given twice")
        self.refused({"version": 2}, "format 2", "up to 1")
        self.refused(writes() | {"paramters": {}}, "did you mean 'parameters'")
        self.refused(writes(fil=0), "/kernel/arguments/0", "did you mean 'fill'")
        self.refused({"version": 1, "variants": [{"name": "a", "command": "ls -l"}]}, "no shell")

    def test_no_output_replaces_a_file_that_it_names(self):
        (self.folder / "data.npy").write_text("kept")
        command = {"version": 1, "variants": [{"name": "a", "command": ["cat", "data.npy"]}]}
        for scenario, file in [(writes(), "kernels.cu"), (command, "data.npy")]:
            arguments = ["run", self.save(scenario), "--record", file]
            self.assert_refused(arguments, "would be overwritten", **NO_GPU)

    def test_its_limits(self):
        self.refused(" " * (1 << 20) + "{}", "limit of 1 MiB")
        self.refused("[" * 100_000, "64 deep")
        self.refused(writes() | {"variants": [{"name": "a", "sweep": {"n": [1] * 1001}}]}, "1,000")

    def test_its_arguments(self):
        data = {"name": "data", "count": 1}
        self.refused(one_kernel([data]), "takes 2 arguments (float*, int), and is given 1")
        self.refused(one_kernel([data, {"name": "n", "count": 1}]), "takes int", "not a buffer")
        self.refused(writes(type="float64"), "takes float*", "float64")
        self.refused(writes(written="2^31"), "does not fit in int32")
        self.refused(writes(count="2^52"), "overflows")
        self.refused(writes(count="m"), "did you mean 'n'")
        self.refused(writes(fill=0, check="data[i + 1]"), "reads data[100]")
        self.refused(writes(fill="absent.npy"), "absent.npy")
        self.refused(one_kernel([data, {"name": "n", "value": 1}], "read"), "needs a 'fill'")
        self.refused(one_kernel([], "heavy", grid="n / 256"), "/kernel/grid", "ceil()")
        self.refused(one_kernel([], "haevy"), "did you mean 'heavy'")

    def test_a_compile_error_is_the_compilers_own_text(self):
        (self.folder / "kernels.cu").write_text("__global__ void heavy() {\n  oops = 1;\n}\n")
        self.refused(
            one_kernel([], "heavy"), '\nkernels.cu(2): error: identifier "oops" is undefined'
        )

    def test_nothing_runs_before_a_later_mistake_is_found(self):
        first = {"name": "first", "command": ["touch", "ran"]}
        scenario = writes(count="m") | {"variants": [first, {"name": "second"}]}
        self.assert_refused(["run", self.save(scenario)], "unknown name 'm'")
        self.assertFalse((self.folder / "ran").exists())


if __name__ == "__main__":
    unittest.main()
