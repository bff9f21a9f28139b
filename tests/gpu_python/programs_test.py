"""Watches each program of programs/ on a real GPU, and checks its cause, line and advice.

A program states what it expects in comments: `# cause:`, and the expressions `# summary:` and
`# fix:`. The finding must point at a line that ends in `# here`.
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

SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}


def lines_marked(text, mark):
    return [n for n, line in enumerate(text.splitlines(), 1) if line.endswith(f"# {mark}")]


def mistakes_in(report, status, program):
    text = program.read_text()
    expected = dict(re.findall(r"^# (\w+): (.*)$", text, re.MULTILINE))
    alarms = [finding for finding in report["findings"] if finding["severity"] != "note"]
    if expected["cause"] == "none":
        return [f"a false alarm: {f['id']}" for f in alarms] + (
            [f"exit {status}"] if status else []
        )
    if [finding["id"] for finding in alarms] != [expected["cause"]]:
        return [f"found {[finding['id'] for finding in alarms]}"]
    [finding] = alarms
    wrong = [
        f"{key} is {finding[key]!r}"
        for key in ("summary", "fix")
        if not re.search(expected[key], finding[key])
    ]
    place = finding.get("location", {})
    here = [(str(program), line) for line in lines_marked(text, "here")]
    if here and (place.get("file"), place.get("line")) not in here:
        wrong.append(f"points at {place.get('file')}:{place.get('line')}")
    named = [f"{program.name}:{line} " for line in lines_marked(text, "backward")]
    named += [f"::{expected['test']}"] if "test" in expected else []
    return wrong + [f"lacks {words}" for words in named if words not in str(finding["evidence"])]


def watch(gpudoctor, program, stem):
    runner = (
        ["-m", "pytest", "-p", "no:cacheprovider"] if "# run: pytest" in program.read_text() else []
    )
    report = Path(f"{stem}.json")
    command = [gpudoctor, "watch", "--report", report, "--record", f"{stem}.rec", "--"]
    start = time.monotonic()
    with open(f"{stem}.txt", "w") as output:
        done = subprocess.run(
            ["timeout", "120", *command, sys.executable, *runner, program],
            env=os.environ | SETTINGS,
            stdout=output,
            stderr=subprocess.STDOUT,
            check=False,
        )
    seconds = time.monotonic() - start
    if not report.exists():
        return seconds, ["no report"]
    return seconds, mistakes_in(json.loads(report.read_text()), done.returncode, program)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpudoctor", type=Path)
    parser.add_argument("--programs", type=Path, default=Path(__file__).with_name("programs"))
    parser.add_argument("--only", default="", metavar="REGEX", help="run the programs so named")
    parser.add_argument("--repeat", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for reports, recordings, output")
    arguments = parser.parse_args()
    programs = sorted(arguments.programs.resolve().glob("*.py"))
    programs = [program for program in programs if re.search(arguments.only, program.stem)]
    if not programs:
        sys.exit(f"no program matches {arguments.only}")
    failed = 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs) as pool:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        runs = {program: [] for program in programs}
        for number in range(arguments.repeat):
            for program in programs:
                stem = folder / f"{program.stem}.{number}"
                runs[program].append(pool.submit(watch, arguments.gpudoctor, program, stem))
        for program, futures in runs.items():
            seconds, mistakes = zip(*(future.result() for future in futures), strict=True)
            right = mistakes.count([])
            failed += right != len(mistakes)
            why = "; ".join(max(mistakes, key=len))
            print(f"{right}/{len(mistakes)} {min(seconds):4.1f}s {program.stem} {why}", flush=True)
    print(f"{len(programs) - failed} of {len(programs)} programs were right in every run")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
