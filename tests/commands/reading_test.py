"""A report puts the cause in view and points at something that the reader can open."""

import json
import unittest

from harness import NO_GPU, CommandTest, recording

FAULT = {"recorded": True, "failures": [{"call": "cuCtxSynchronize", "code": 700}]}


class Reading(CommandTest):
    def text(self, process, *flags, **run):
        (self.folder / "input").write_text(recording(process, exit={"code": 1}, **run))
        return self.gpudoctor("explain", "input", *flags).stdout

    def sarif_places(self, *arguments, **settings):
        self.gpudoctor(*arguments, "--report=r.sarif", **settings)
        results = json.loads((self.folder / "r.sarif").read_text())["runs"][0]["results"]
        places = [result["locations"][0]["physicalLocation"] for result in results]
        return [
            (p["artifactLocation"]["uri"], p.get("region", {}).get("startLine")) for p in places
        ]

    def test_every_sarif_result_has_a_file(self):
        (self.folder / "job.log").write_text("start\nCUDA error: out of memory\n")
        self.assertEqual(self.sarif_places("explain", "job.log")[0], ("job.log", 2))
        self.assertEqual(self.sarif_places("probe", **NO_GPU)[0], ("gpudoctor-probe", None))

    def test_a_signature_is_cut_at_the_name(self):
        function = "at::native::fill(at::Tensor&)::{lambda()#1}::operator()() const"
        site = {"module": "libtorch_cuda.so", "function": function}
        text = self.text(FAULT | {"suspects": [{"kernel": "fill", "site": site}]})
        self.assertIn("libtorch_cuda.so in fill\n", text)
        self.assertNotIn("libtorch", self.sarif_places("explain", "input")[0][0])

    def test_the_last_launches_wait_for_verbose(self):
        shape = {"grid": [4, 1, 1], "block": [32, 1, 1]}
        launches = [{"launch": {"kernel": f"step{i}"} | shape, "finished": True} for i in range(15)]
        launches.append({"launch": {"kernel": "(graph)"}})
        process = FAULT | {"last_launches": launches, "suspects": [{"kernel": "blur"} | shape]}
        self.assertNotIn("step3", self.text(process))
        self.assertIn("step3", self.text(process, "-v"))
        self.assertNotIn("0x0x0", self.text(process, "-v"))

    def test_only_a_near_name_is_suggested(self):
        self.assertNotIn("did you mean", self.gpudoctor("explain", "oom").stderr)
        self.assertIn("mean 'memory-leak'", self.gpudoctor("explain", "memory-laek").stderr)


if __name__ == "__main__":
    unittest.main()
