"""Runs the programs of wrong/ and nan/ on a real GPU, under the `watch --why` of that name.

A program states its first cause as `wrong:` or `nan:`, and has the expressions `summary:`, `fix:`
and `says:` as in programs_test.py. For each of its marks, the finding's locations must have a line
so marked. `other` is the second access of a race. A program whose cause is `none` must get no error
or warning, and nor may any of the others with the argument "fixed".
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs_test import (
    SETTINGS,
    command_for,
    lines_marked,
    mistakes_in_wording,
    print_results,
    stated,
    words,
)
from slow_test import warnings_in

WHYS = ("wrong", "nan")
MARKS = ("here", "other", "allocated", "launched", "backward")
PATIENCE_S = 600


def cause_of(program):
    return next(iter(stated(program, program.parent.name)), None)


def lines_named(finding, program):
    frames = [frame for place in finding.get("locations", []) for frame in place["stack"]]
    frames.append(finding.get("location", {}))
    return {frame["line"] for frame in frames if frame.get("file") == str(program)}


def mistakes_in_finding(finding, program):
    mistakes = mistakes_in_wording(finding, program)
    named = lines_named(finding, program)
    for mark in MARKS:
        marked = lines_marked(program, mark)
        if marked and named.isdisjoint(marked):
            mistakes.append(f"names lines {sorted(named)}, and '{mark}' is at {marked}")
    return mistakes


def mistakes_in(report, status, program, cause):
    alarms = warnings_in(report)
    # Exit 3 says that a check was left out, so a quiet report with it is no pass.
    mistakes = [] if status == (0 if cause == "none" else 1) else [f"exit {status}"]
    if cause == "none":
        return mistakes + [f"a false alarm: {finding['id']}" for finding in alarms]
    if not alarms or (alarms[0]["id"], alarms[0]["severity"]) != (cause, "error"):
        return [*mistakes, f"found {[(each['severity'], each['id']) for each in alarms]}"]
    return mistakes + mistakes_in_finding(alarms[0], program)


def watch(gpudoctor, program, command, cause, stem):
    report = Path(f"{stem}.json")
    report.unlink(missing_ok=True)
    options = [f"--why={program.parent.name}", f"--report={report}", f"--record={stem}.rec"]
    options += words(program, "options")
    start = time.monotonic()
    with open(f"{stem}.txt", "w") as output:
        done = subprocess.run(
            ["timeout", str(PATIENCE_S), gpudoctor, "watch", *options, "--", *command],
            env=os.environ | SETTINGS | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            check=False,
        )
    seconds = time.monotonic() - start
    if not report.exists():
        return seconds, [f"no report, and exit {done.returncode}"]
    return seconds, mistakes_in(json.loads(report.read_text()), done.returncode, program, cause)


def cases_of(program, command):
    """The label, command and cause of the program, and those of its twin."""
    label, cause = f"{program.parent.name}.{program.stem}", cause_of(program)
    yield label, command, cause
    if cause != "none":
        yield f"{label}.fixed", [*command, "fixed"], "none"


def find_programs(only):
    folders = [Path(__file__).resolve().parent / why for why in WHYS]
    files = [file for folder in folders for file in sorted(folder.glob("*.*"))]
    files = [file for file in files if file.suffix in (".py", ".cu") and file.stem != "common"]
    # clang-format can fold the line into the comment above it.
    if unmarked := [file.name for file in files if not cause_of(file)]:
        sys.exit(f"no cause is stated on a line of its own in {', '.join(unmarked)}")
    return [file for file in files if re.search(only, f"{file.parent.name}/{file.name}")]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpudoctor", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX", help="searched for in FOLDER/FILE")
    parser.add_argument("--repeat", type=int, default=1, metavar="N")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for reports, recordings, output")
    arguments = parser.parse_args()
    if min(arguments.repeat, arguments.jobs) < 1:
        parser.error("--repeat and --jobs must be at least 1")
    return arguments


def main():
    arguments = parse_arguments()
    programs = find_programs(arguments.only)
    if not programs:
        sys.exit(f"no program matches {arguments.only}")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs) as pool:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        built = pool.map(lambda program: command_for(program, Path(scratch)), programs)
        cases = [
            (label, (program, command, cause))
            for program, plain in zip(programs, built, strict=True)
            for label, command, cause in cases_of(program, plain)
        ]
        runs = {label: [] for label, _ in cases}
        # One round after another, so that few programs fault at a guard page at once.
        for run in range(arguments.repeat):
            for label, case in cases:
                stem = folder / f"{label}.{run}"
                runs[label].append(pool.submit(watch, arguments.gpudoctor, *case, stem))
        passed = sum(print_results(label, futures) for label, futures in runs.items())
    print(f"{passed} of {len(runs)} were right in every run")
    return 0 if passed == len(runs) else 1


if __name__ == "__main__":
    sys.exit(main())
