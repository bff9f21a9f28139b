"""The catalogue of errors must agree with the headers of the toolkit that the build uses.

Usage: error_codes_test.py GPUDOCTOR FOLDER_WITH_CUDA_H
"""

import json
import re
import subprocess
import sys
import unittest
from pathlib import Path

GPUDOCTOR, HEADERS = sys.argv[1], Path(sys.argv[2])
CATALOGUE = Path(__file__).resolve().parents[2] / "src/model/catalogue/cuda.tsv"
ENTRY = re.compile(
    r"/\*\*((?:(?!\*/).)*)\*/\s*(CUDA_ERROR_\w+|cudaError\w+)\s*=\s*(\d+)", re.DOTALL
)


def header_errors():
    """The name, number and comment of each error."""
    for header in ("cuda.h", "driver_types.h"):
        for comment, name, number in ENTRY.findall((HEADERS / header).read_text()):
            # The runtime adds this base to the driver's codes; no call returns it.
            if name != "cudaErrorApiFailureBase":
                yield name, int(number), " ".join(comment.replace("*", " ").split())


class ErrorCodes(unittest.TestCase):
    def test_the_catalogue_has_every_code(self):
        rows = [line.split("\t") for line in CATALOGUE.read_text().splitlines() if line[0] != "#"]
        known = {(name, int(row[0])) for row in rows for name in row[2:4]}
        declared = {(name, number) for name, number, _ in header_errors()}
        self.assertGreater(len(declared), 200)
        self.assertEqual(declared - known, set())

    def test_an_error_that_kills_the_context_fails_a_program_that_ignores_it(self):
        fatal = {number for _, number, comment in header_errors() if "relaunched" in comment}
        self.assertIn(700, fatal)
        for number in fatal:
            failure = {"call": "cuCtxSynchronize", "code": number, "succeeded_afterwards": True}
            records = [
                {"format": "gpudoctor-recording", "version": 1},
                {"run": {"exit": {"code": 0}}},
                {"process": {"recorded": True, "failures": [failure]}},
                {"end": True},
            ]
            text = "\n".join(json.dumps(each, separators=(",", ":")) for each in records)
            done = subprocess.run(
                [GPUDOCTOR, "explain", "-"], input=text, text=True, capture_output=True, check=False
            )
            self.assertEqual(done.returncode, 1, number)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
