"""The recorder stands aside on a free-threaded CPython. Usage: unknown_build_test.py PREFIX"""

import sys
import unittest
from pathlib import Path

from harness import PythonTest

PythonTest.python = str(Path(sys.argv.pop(1), "bin/python3"))


class UnknownBuild(PythonTest):
    def test_the_kernel_is_still_named_and_the_report_says_what_is_missing(self):
        [finding] = self.watch("torch.Tensor(1)\ntorch.compute(True)\ntorch.synchronize()")
        self.assertEqual((finding["id"], finding["kernel"]), ("illegal-address", "fault"))
        self.assertNotIn("train.py", str(finding))
        self.assertIn("cannot read this build of Python", " ".join(self.report["caveats"]))


if __name__ == "__main__":
    if not Path(PythonTest.python).exists():
        sys.exit(77)
    unittest.main()
