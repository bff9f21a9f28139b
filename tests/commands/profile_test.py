"""--as: another card's limits, memory and watchdog."""

import json
import os
import unittest

from harness import CommandTest, one_kernel, python_program, writes

OLD = ("--as", "geforce-9800-gt")
TINY = ("--as", "geforce-8600m-gt")
STARTS_CUDA = ("--", *python_program(""))
MIB = 1 << 20


def holding(mebibytes):
    return writes(f"{mebibytes} * MiB / 4", 1, fill=0)


class Profiles(CommandTest):
    def test_a_grid_that_only_the_old_card_refuses(self):
        wide = writes()
        wide["kernel"]["grid"] = 70000
        self.assert_passes(wide)
        finding = self.first_finding(wide, *OLD)
        self.assertEqual(finding["id"], "grid-limit")
        self.assertIn("limit is 65535", finding["summary"])

    def test_blocks_shared_memory_and_registers(self):
        for changes, cause, confidence in (
            ({"block": 384, "shared_bytes": 17000}, "shared-memory-limit", "confirmed"),
            ({"block": 600}, "block-limit", "confirmed"),
            ({"block": 64}, "launch-resources", "likely"),
        ):
            finding = self.first_finding(one_kernel([], "heavy", **changes), *OLD)
            self.assertEqual((finding["id"], finding["confidence"]), (cause, confidence))

    def test_a_context_costs_what_it_would_on_that_card(self):
        self.assertEqual(self.first_finding(holding(240), *TINY)["id"], "out-of-memory")
        self.assert_passes(holding(200), *TINY)

    def test_the_memory_left_is_what_the_real_cards_leave(self):
        # MiB that are free after the first context, in public reports of these cards.
        for name, free in (("t4", 14807), ("rtx-3090", 23858)):
            variant = self.variants(holding(0.5), "--as", name)[1][0]
            self.assertAlmostEqual(variant["memory"]["free_min_bytes"] / MIB, free, delta=16)

    def test_no_profile_has_the_memory_that_it_is_sold_with(self):
        profiles = json.loads(self.gpudoctor("list", "--json").stdout)["profiles"]
        totals = {name: card["memory_total_bytes"] for name, card in profiles.items()}
        self.assertEqual([name for name, total in totals.items() if total % (256 * MIB) == 0], [])
        for name, capability, multiprocessors in (("a10g", "8.6", 80), ("l40s", "8.9", 142)):
            self.assertEqual(profiles[name]["compute_capability"], capability)
            self.assertEqual(profiles[name]["multiprocessors"], multiprocessors)

    def test_every_format_says_what_is_not_checked(self):
        files = ("r.txt", "r.json", "r.md", "r.html", "r.xml", "r.sarif")
        options = ("--as", "t4", *(f"--report={file}" for file in files))
        for command in (("run", self.save(writes()), *options), ("watch", *options, *STARTS_CUDA)):
            self.assertEqual(self.gpudoctor(*command).returncode, 0)
            for file in files:
                text = " ".join((self.folder / file).read_text().split())
                self.assertRegex(text, "features that the card lacks.*bfloat16, TF32, FP8", file)
                self.assertIn("holds code for compute capability 7.5", text, file)
        unchecked = self.report("run", "my.json", "--as", "l4")[1]["profile_unchecked"]
        self.assertNotRegex(unchecked[0], "bfloat16|FP8")

    def test_its_watchdog(self):
        slow = one_kernel([{"name": "ms", "value": 2300}], "sleep", grid=1000, block=128)
        for arguments, severity in (((), "note"), (OLD, "warning")):
            findings = self.variants(slow, *arguments)[1][0]["findings"]
            self.assertEqual(
                [(f["id"], f["severity"]) for f in findings], [("watchdog-risk", severity)]
            )

    def test_a_saved_probe_is_a_profile(self):
        self.gpudoctor("probe", "--report", "small.json", CUDA_DOUBLE_TOTAL_MIB="1024")
        big = self.save(writes("GiB / 2", 1, fill=0))
        status, report = self.report("run", big, "--as", "small.json")
        self.assertEqual((status, report["findings"][0]["id"]), (1, "out-of-memory"))
        self.assertEqual(report["profile"]["memory_total_bytes"], 1 << 30)
        self.assert_refused(["run", big, "--as", big], "cannot serve as a profile")


class Holding(CommandTest):
    """With NVML, gpudoctor sees that the GPU is idle, and holds its memory."""

    def idle(self, *arguments):
        doubles = f"{os.environ['DRIVER_DOUBLE']}:{os.environ['NVML_DOUBLE']}"
        return self.gpudoctor(*arguments, LD_LIBRARY_PATH=doubles)

    def test_what_is_held_is_said_before_the_program_starts(self):
        program = python_program("import sys; print('started', file=sys.stderr)")
        for budget in (("--as", "t4"), ("--free-memory", "15GiB")):
            lines = self.idle("watch", *budget, "--", *program).stderr.splitlines()
            self.assertRegex(lines[0], r"holding 64\.\d GiB of GPU 0 .*--simulate-memory")
            self.assertEqual(lines[1], "started")

    def test_run_says_it_once(self):
        done = self.idle("run", self.save(writes()), "--as", "t4", "--sweep", "n=4,8", "--json")
        self.assertEqual(done.stderr.count("holding"), 1)
        memory = json.loads(done.stdout)["scenarios"][0]["variants"][0]["memory"]
        self.assertGreater(memory["held_bytes"], 60 << 30)

    def test_the_json_of_watch_stays_readable(self):
        report = json.loads(self.idle("watch", "--json", "--as", "t4", *STARTS_CUDA).stderr)
        self.assertGreater(report["memory"]["held_bytes"], 60 << 30)

    def test_a_simulated_budget_holds_nothing_and_still_refuses(self):
        options = (*TINY, "--simulate-memory", "--force", "--json")
        done = self.idle("run", self.save(holding(300)), *options)
        [variant] = json.loads(done.stdout)["scenarios"][0]["variants"]
        self.assertEqual((done.stderr, variant["memory"]["budget"]), ("", "simulated"))
        self.assertEqual(variant["findings"][0]["id"], "out-of-memory")
        memory = json.loads(self.idle("watch", *options, *STARTS_CUDA).stderr)["memory"]
        self.assertEqual((memory["budget"], memory.get("held_bytes")), ("simulated", None))


if __name__ == "__main__":
    unittest.main()
