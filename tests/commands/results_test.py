"""What `run` concludes from a kernel's results: rounding, and whether a fix is verified."""

import unittest

from harness import CommandTest, writes


class Rounding(CommandTest):
    """The kernel writes 1 to every element."""

    def test_small_errors_name_rounding_and_a_tolerance_that_passes(self):
        check = "i == 70 ? 1.00004 : 1.00002"
        finding = self.first_finding(writes(check=check))
        self.assertEqual((finding["id"], finding["confidence"]), ("wrong-result", "possible"))
        self.assertIn("rounding in float32", finding["summary"])
        self.assertIn("a relative error of 4e-05: element 70 is 1", " ".join(finding["evidence"]))
        self.assertIn('"tolerance": 8e-05', finding["fix"])
        self.assertNotIn("race", finding["fix"])
        self.assert_passes(writes(check=check, tolerance=8e-05))

    def test_one_large_error_among_small_ones_is_not_rounding(self):
        finding = self.first_finding(writes(check="i == 71 ? 2 : 1.00002"))
        self.assertEqual(finding["confidence"], "confirmed")
        self.assertNotIn("tolerance", finding["fix"])
        self.assertEqual(finding["facts"][0]["largest_error"], 0.5)

    def test_elements_that_the_kernel_left_alone_are_not_rounded(self):
        for scenario in (
            writes(written=99, check=1.00002),
            writes(20, 0, fill=1.5, check=1.5001),
        ):
            self.assertNotIn("rounding", self.first_finding(scenario)["summary"])


class Fixes(CommandTest):
    def fix(self, *arguments, broken=None, **fix):
        """The kernel overruns its buffer where n is 33 or 65, unless `mended` is set."""
        scenario = writes(written="n + ((n == 33 || n == 65) && mended == 0)", check=1)
        scenario["parameters"] = {"n": 32, "mended": 0}
        scenario["variants"] = [{"name": "a", **(broken or {})}, {"name": "b", "fixes": "a", **fix}]
        variant = self.variants(scenario, *arguments)[1][-1]
        return variant["verified"], " ".join(variant.get("caveats", []))

    def test_a_size_that_hides_the_fault_verifies_nothing(self):
        verified, caveats = self.fix()
        self.assertFalse(verified)
        self.assertIn("Nothing to verify: the fault did not show in 'a'", caveats)
        self.assertNotIn("[verified]", self.gpudoctor("run", "my.json").stdout)

    def test_nor_does_it_in_an_experiment(self):
        broken = {"set": {"n": 33}, "expect": ["out-of-bounds"]}
        self.assertFalse(self.fix("--set", "n=64", broken=broken)[0])

    def test_a_fault_that_was_not_run_verifies_nothing(self):
        verified, caveats = self.fix("--variant", "b")
        self.assertFalse(verified)
        self.assertIn("Run both variants", caveats)

    def test_the_fix_must_run_where_the_sweep_failed(self):
        verified, caveats = self.fix(broken={"sweep": {"n": [32, 33]}})
        self.assertFalse(verified)
        self.assertIn("the fault showed at n=33", caveats)
        self.assertEqual(self.fix("--sweep", "n=32,33", set={"mended": 1}), (True, ""))

    def test_the_fix_must_run_at_every_point_that_failed(self):
        verified, caveats = self.fix(broken={"sweep": {"n": [33, 65]}}, set={"n": 33, "mended": 1})
        self.assertFalse(verified)
        self.assertIn("the fault showed at n=65", caveats)

    def test_a_fault_that_showed_needs_no_expect(self):
        self.assertEqual(self.fix("--set", "n=33", set={"mended": 1}), (True, ""))
        text = self.gpudoctor("run", "my.json", "--set", "n=33").stdout
        self.assertIn("b, with mended=1: all 33 results right", text)


if __name__ == "__main__":
    unittest.main()
