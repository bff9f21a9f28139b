"""What was not examined never passes, and the exit code and every format agree on that."""

import gzip
import json
import signal
import unittest
from xml.etree import ElementTree

from harness import CommandTest, python_program, recording

FILLER = b"step 1 loss 0.5 and all is well\n" * 2000
ERROR = "RuntimeError: CUDA error: out of memory\n"
RAN = {"recorded": True, "cuda_started": True, "launches": 3}


class VerdictTest(CommandTest):
    def verdict(self, data):
        """The exit code, and the text that the user reads."""
        (self.folder / "input").write_bytes(data.encode() if isinstance(data, str) else data)
        reports = [f"--report=r.{kind}" for kind in ("json", "md", "html", "xml", "sarif")]
        done = self.gpudoctor("explain", "input", *reports)
        word = {0: "passed", 1: "failed", 3: "not examined"}[done.returncode]
        read = {file.suffix: file.read_text() for file in self.folder.glob("r.*")}
        self.assertIn(word, read[".md"].splitlines()[0])
        self.assertIn(f">{word}<", read[".html"])
        junit = ElementTree.fromstring(read[".xml"])
        red = junit.findall(".//failure") + junit.findall(".//error")
        self.assertEqual(bool(red), word != "passed")
        if word != "failed":
            (invocation,) = json.loads(read[".sarif"])["runs"][0]["invocations"]
            self.assertEqual(invocation["executionSuccessful"], word == "passed")
        self.assertEqual(json.loads(read[".json"]).get("verdict", word), word)
        return done.returncode, " ".join(done.stdout.split())

    def assert_not_examined(self, data, reason):
        status, text = self.verdict(data)
        self.assertEqual(status, 3, text)
        self.assertIn(reason, text)
        self.assertNotIn("No GPU failure", text)


class Recordings(VerdictTest):
    def test_a_finished_job_passes(self):
        self.assertEqual(self.verdict(recording(RAN))[0], 0)
        self.assertEqual(self.report("explain", "input")[1]["verdict"], "passed")

    def test_a_killed_job_is_not_examined(self):
        for number in (
            signal.SIGTERM,
            signal.SIGHUP,
            signal.SIGINT,
            signal.SIGSEGV,
            signal.SIGXCPU,
        ):
            for ending in ({"signal": number}, {"code": 128 + number}):
                self.assert_not_examined(recording(RAN, exit=ending), f"killed by signal {number}")

    def test_a_killed_job_with_a_finding_fails(self):
        fault = RAN | {"failures": [{"call": "cuCtxSynchronize", "code": 700}]}
        self.assertEqual(self.verdict(recording(fault, exit={"signal": 15}))[0], 1)

    def test_an_ignored_finding_does_not_make_a_killed_job_pass(self):
        fault = RAN | {"failures": [{"call": "cuCtxSynchronize", "code": 700}]}
        (self.folder / "input").write_text(recording(fault, exit={"signal": 15}))
        self.assertEqual(self.report("explain", "input", "--ignore=illegal-address")[0], 3)

    def test_a_job_that_caught_the_signal_and_gave_up_is_not_examined(self):
        code = (
            "import os, signal, sys, time\n"
            "signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))\n"
            "killer = f'sleep 0.1; kill {os.getppid()}'\n"
            "os.system(killer); time.sleep(30)"
        )
        self.gpudoctor("watch", "--record=job.rec", "--", *python_program(code))
        self.assert_not_examined((self.folder / "job.rec").read_text(), "killed by signal 15")

    def test_a_recording_that_is_cut_off_is_not_examined(self):
        whole = recording(RAN)
        for end in (whole.rindex('{"end"'), whole.index("launches")):
            self.assert_not_examined(whole[:end], "the recording is")

    def test_a_recording_that_was_reformatted_is_refused(self):
        records = [json.loads(line) for line in recording(RAN).splitlines()]
        (self.folder / "input").write_text(json.dumps(records, indent=2))
        self.assert_refused(["explain", "input"], "one whole JSON object on each line")


class MixedEncodings(VerdictTest):
    def test_wide_text_after_utf8(self):
        for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32"):
            for filler in (FILLER, FILLER * 40):
                self.assert_not_examined(filler + ERROR.encode(encoding), encoding[:6].upper())

    def test_utf8_after_wide_text(self):
        self.assert_not_examined(FILLER.decode().encode("utf-16") + ERROR.encode(), "UTF-8 text")

    def test_short_or_foreign_tails_after_wide_text(self):
        wide = FILLER.decode().encode("utf-16")
        for tail in (
            b"CUDA out of memory.\n",
            b"CUDA_ERROR_OUT_OF_MEMORY",
            ERROR.encode("utf-16-be"),
            gzip.compress(ERROR.encode()),
            b"\n" + ERROR.encode("utf-16-le"),
        ):
            with self.subTest(tail):
                self.assert_not_examined(wide + tail, "starts in another encoding")

    def test_gzip_after_text(self):
        self.assert_not_examined(FILLER + gzip.compress(ERROR.encode()), "gzip data")

    def test_text_after_gzip_is_read(self):
        status, text = self.verdict(gzip.compress(FILLER) + ERROR.encode())
        self.assertEqual(status, 1)
        self.assertIn("out-of-memory", text)

    def test_a_finding_in_the_readable_part_still_fails(self):
        status, text = self.verdict(ERROR.encode() + FILLER + ERROR.encode("utf-16-le"))
        self.assertEqual(status, 1)
        self.assertIn("UTF-16", text)

    def test_stray_bytes_and_other_scripts_pass(self):
        chinese = "训练完成，损失为零点五。一切正常，继续下一步。\n" * 50
        for data in (
            FILLER + b"\0" * 4096 + FILLER,
            FILLER + b"a.py\0--size\0big\0\n" + FILLER,
            FILLER + "café\n".encode("latin-1") + FILLER,
            FILLER + chinese.encode("gbk"),
            chinese.encode("utf-16"),
        ):
            self.assertEqual(self.verdict(data)[0], 0)


if __name__ == "__main__":
    unittest.main()
