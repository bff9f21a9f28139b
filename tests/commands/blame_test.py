"""Errors that are not a kernel's, not fatal or not the GPU's must not be presented as such."""

import json
import unittest

from harness import CommandTest, recording

KERNEL = {"kernel": "blur", "grid": [4, 1, 1], "block": [256, 1, 1]}


def xid(number, text="pid=1, name=a"):
    return f"NVRM: Xid (PCI:0000:01:00): {number}, {text}\n"


def failed(call, code, **more):
    return {"recorded": True, "failures": [{"call": call, "code": code, **more}], "launches": 3}


class ExplainTest(CommandTest):
    def explain(self, text):
        (self.folder / "input").write_text(text)
        status, report = self.report("explain", "input")
        return status, report["findings"]


class Xids(ExplainTest):
    def test_the_catalogue_gives_the_advice(self):
        for number, advice in [(54, "power cables"), (32, "compute-sanitizer")] + [
            (each, "Reset the GPU") for each in (46, 110, 136, 155, 156, 158)
        ]:
            status, findings = self.explain(xid(number))
            self.assertEqual(status, 1)
            self.assertIn(advice, findings[0]["fix"], number)

    def test_those_that_need_no_action_pass(self):
        for log in (xid(106), xid(38), xid(44), xid(145, "RLW_RXPIPE Nonfatal XC0 i0 Link 00")):
            self.assertEqual(self.explain(log)[0], 0, log)

    def test_an_unknown_number_is_a_warning(self):
        status, findings = self.explain(xid(251))
        self.assertEqual((status, findings[0]["severity"]), (0, "warning"))

    def test_the_worst_comes_first(self):
        self.assertIn("Xid 62", self.explain(xid(38) + xid(62))[1][0]["summary"])

    def test_a_request_for_a_reset_fails_and_yields_to_its_cause(self):
        request = xid(
            154, "GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)"
        )
        self.assertEqual(self.explain(request)[0], 1)
        self.assertEqual([f["id"] for f in self.explain(request + xid(79))[1]], ["gpu-off-bus"])


class Codes(ExplainTest):
    def test_a_newer_code_is_known(self):
        status, findings = self.explain("cuInit failed: cudaErrorFabricNotReady (919)\n")
        self.assertEqual((status, findings[0]["id"]), (1, "fabric-manager"))

    def test_a_code_of_a_future_cuda_is_no_pass(self):
        self.assertEqual(self.explain("cuInit failed: cudaErrorMoonNotFull (987)\n")[0], 1)

    def test_a_number_with_two_meanings_shows_both(self):
        for number, names in {
            "10": ("cudaErrorVersionTranslation", "cudaErrorInvalidDevice"),
            "47": ("CUDA_ERROR_MULTICAST_RESOURCE_FULL", "cudaErrorInvalidKernelImage"),
        }.items():
            page = self.gpudoctor("explain", number).stdout
            for name in names:
                self.assertIn(name, page)

    def test_a_kernel_in_a_dead_context_neither_hangs_nor_is_blamed(self):
        for code in (214, 220, 226, 810, 911):
            stuck = {"slow_launches": [{"launch": KERNEL, "ms": 9000, "finished": False}]}
            process = failed("cuCtxSynchronize", code) | stuck
            ending = {"signal": 9, "deadline_passed": True}
            status, findings = self.explain(recording(process, exit=ending, hang_after_ms=2000))
            self.assertEqual((status, len(findings)), (1, 1), code)
            self.assertNotEqual(findings[0]["id"], "hang")
            self.assertNotIn("kernel", findings[0])


class SurvivedErrors(ExplainTest):
    def test_two_ranks_on_one_gpu(self):
        probe = failed("cuLibraryGetKernel", 209, site={"library": "NCCL"})
        line = "Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 19000"
        printed = {"kind": "ranks_share_gpu", "quote": {"line": 9, "text": line}}
        _, findings = self.explain(recording(probe | {"signs": [printed]}, exit={"code": 1}))
        self.assertEqual([finding["id"] for finding in findings], ["duplicate-gpu"])

    def test_a_survived_error_does_not_outrank_the_last_one(self):
        process = failed("cuLibraryGetKernel", 209, order=1, site={"library": "NCCL"})
        line = {"line": 9, "text": "CUDA error: out of memory"}
        process["failures"].append({"code": 2, "order": 2, "quote": line})
        _, findings = self.explain(recording(process, exit={"code": 1}))
        self.assertEqual([finding["id"] for finding in findings], ["out-of-memory"])

    def test_a_healthy_run_keeps_its_probes_to_json_and_verbose(self):
        process = failed("cuMemCreate", 800, name="CUDA_ERROR_NOT_PERMITTED")
        asked = {"call": "cuCtxGetDevice", "code": 201, "name": "CUDA_ERROR_INVALID_CONTEXT"}
        process["failures"].append(asked)
        (self.folder / "input").write_text(recording(process))
        for flags, shown in (([], False), (["-v"], True)):
            done = self.gpudoctor("explain", "input", "--report=r.md", "--report=r.json", *flags)
            self.assertEqual((done.returncode, "cuMemCreate" in done.stdout), (0, shown))
            self.assertEqual("INVALID_CONTEXT" in (self.folder / "r.md").read_text(), shown)
            self.assertEqual(len(json.loads((self.folder / "r.json").read_text())["errors"]), 2)


class PageCache(CommandTest):
    def test_an_integrated_gpu_does_not_blame_other_processes_unseen(self):
        gib = 1 << 30
        figures = {"requested_bytes": 8 * gib, "total_bytes": 120 * gib, "free_bytes": gib}
        device = {"index": 0, "integrated": True, "memory_total_bytes": 120 * gib}
        for seen, advice in (
            ({"others_bytes": 110 * gib}, ""),
            ({"others_bytes": 0, "host_available_bytes": 110 * gib}, "drop_caches"),
        ):
            process = failed("cuMemAlloc", 2, shortage=figures | seen)
            text = recording(process, exit={"code": 1}, devices=[device])
            (self.folder / "input").write_text(text)
            finding = json.loads(self.gpudoctor("explain", "input", "--json").stdout)["findings"][0]
            self.assertEqual(finding["id"], "out-of-memory")
            self.assertIn(advice, finding["fix"])


if __name__ == "__main__":
    unittest.main()
