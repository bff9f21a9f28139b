"""Watches each program of python/ and cuda/ on a real GPU, and checks its cause, line and advice.

A program states what it expects in comments: `cause:`, and the expressions `summary:`, `fix:` and
`says:`, the last for any part of the finding. The finding must point at a line whose comment is
`here`, and name those whose comment is `backward`, `allocated` or `launched`. `options:` are those
of watch, `link:` is a library, and `nvcc:` has more options for the compiler.
"""

import argparse
import itertools
import json
import os
import re
import signal
import socket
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
# With 16 programs faulting side by side, an H200's firmware stopped answering (Xid 119).
FAULTS_AT_ONCE = 3
CAUSES_WITHOUT_FAULT = {
    "bad-copy",
    "device-pointer-on-host",
    "gpu-unused",
    "graph-capture",
    "library-argument",
    "memory-fragmentation",
    "memory-leak",
    "none",
    "out-of-memory",
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def stated(program, key):
    return re.findall(rf"^(?:#|//) {key}: (.*)$", program.read_text(), re.MULTILINE)


def words(program, key):
    return " ".join(stated(program, key)).split()


def lines_marked(program, mark):
    lines = enumerate(program.read_text().splitlines(), 1)
    return [n for n, line in lines if line.endswith((f"# {mark}", f"// {mark}"))]


def mistakes_in_wording(finding, program):
    says = " ".join([finding["summary"], str(finding["evidence"]), finding["fix"]])
    texts = {"summary": finding["summary"], "fix": finding["fix"], "says": says}
    return [
        f"{key} lacks {expression}"
        for key, text in texts.items()
        for expression in stated(program, key)
        if not re.search(expression, text)
    ]


def mistakes_in(report, status, program):
    alarms = [finding for finding in report["findings"] if finding["severity"] != "note"]
    if stated(program, "cause") == ["none"]:
        return [f"a false alarm: {f['id']}" for f in alarms] + (
            [f"exit {status}"] if status else []
        )
    if [finding["id"] for finding in alarms] != stated(program, "cause"):
        return [f"found {[finding['id'] for finding in alarms]}"]
    [finding] = alarms
    wrong = mistakes_in_wording(finding, program)
    place = finding.get("location", {})
    here = [(str(program), line) for line in lines_marked(program, "here")]
    if here and (place.get("file"), place.get("line")) not in here:
        wrong.append(f"points at {place.get('file')}:{place.get('line')}")
    marks = ("backward", "allocated", "launched")
    named = [f"{program.name}:{line} " for mark in marks for line in lines_marked(program, mark)]
    named += [f"::{test}" for test in stated(program, "test")]
    return wrong + [f"lacks {text}" for text in named if text not in str(finding["evidence"])]


def command_for(program, folder):
    if program.suffix == ".py":
        pytest = ["-m", "pytest", "-p", "no:cacheprovider"] if stated(program, "run") else []
        return [sys.executable, *pytest, program]
    built = folder / program.stem
    options = words(program, "nvcc") + [f"-l{name}" for name in words(program, "link")]
    compile_it = ["nvcc", "-std=c++17", "-w", "-g", "-lineinfo", "-arch=native", program, *options]
    subprocess.run([*compile_it, "-o", built], check=True)
    return [built]


def watch(gpudoctor, options, program, command, stem):
    report = Path(f"{stem}.json")
    options = [*options, *words(program, "options"), "--report", report, "--record", f"{stem}.rec"]
    start = time.monotonic()
    with open(f"{stem}.txt", "w") as output:
        done = subprocess.run(
            ["timeout", "120", gpudoctor, "watch", *options, "--", *command],
            env=os.environ | SETTINGS,
            stdout=output,
            stderr=subprocess.STDOUT,
            check=False,
        )
    seconds = time.monotonic() - start
    if not report.exists():
        return seconds, ["no report"]
    return seconds, mistakes_in(json.loads(report.read_text()), done.returncode, program)


def first_line_of_sanitizer(command):
    """It stops the tool at the first error, since going through the rest can take minutes."""
    limited = ["timeout", "120", "compute-sanitizer", "--print-limit", "1", *command]
    with subprocess.Popen(
        limited, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as tool:
        for line in tool.stdout:
            if place := re.search(r"\bat .* in \S+:(\d+)", line):
                os.killpg(tool.pid, signal.SIGKILL)
                return int(place[1])
    return None


def sanitize(command, report):
    """The line inside the kernel must be compute-sanitizer's too."""
    start = time.monotonic()
    theirs = first_line_of_sanitizer(command)
    findings = json.loads(report.read_text())["findings"]
    dumped = [fact for each in findings for fact in each["facts"] if fact["kind"] == "exception"]
    ours = [fact["stack"][0]["line"] for fact in dumped]
    return time.monotonic() - start, [] if ours == [theirs] else [f"line {ours}, against {theirs}"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpudoctor", type=Path)
    parser.add_argument("--programs", type=Path, default=Path(__file__).parent)
    parser.add_argument("--only", default="", metavar="REGEX", help="run the files so named")
    parser.add_argument("--option", action="append", default=[], help="of watch, for all programs")
    parser.add_argument("--sanitizer", action="store_true", help="check lines inside kernels by it")
    parser.add_argument("--repeat", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for reports, recordings, output")
    return parser.parse_args()


def print_results(label, futures):
    seconds, mistakes = zip(*(future.result() for future in futures), strict=True)
    right = mistakes.count([])
    why = "; ".join(max(mistakes, key=len))
    print(f"{right}/{len(mistakes)} {min(seconds):4.1f}s {label} {why}", flush=True)
    return right == len(mistakes)


def main():
    arguments = parse_arguments()
    files = sorted(arguments.programs.resolve().rglob("*"))
    programs = [file for file in files if file.suffix in (".py", ".cu") and stated(file, "cause")]
    programs = [program for program in programs if re.search(arguments.only, program.name)]
    if not programs:
        sys.exit(f"no program matches {arguments.only}")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs) as pool:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        built = pool.map(lambda program: command_for(program, Path(scratch)), programs)
        commands = dict(zip(programs, built, strict=True))
        dumping = [program for program in programs if "--core-dump" in words(program, "options")]
        others = [each for each in programs if CAUSES_WITHOUT_FAULT >= set(stated(each, "cause"))]
        faulting = [program for program in programs if program not in others]
        few = min(arguments.jobs, FAULTS_AT_ONCE)
        passes = []
        for group, jobs in (others, arguments.jobs), (faulting, few):
            with ThreadPoolExecutor(jobs) as runner:
                runs = {program.stem: [] for program in group}
                for number, program in itertools.product(range(arguments.repeat), group):
                    run = program, commands[program], folder / f"{program.stem}.{number}"
                    runs[program.stem].append(
                        runner.submit(watch, arguments.gpudoctor, arguments.option, *run)
                    )
                passes += itertools.starmap(print_results, runs.items())
        with ThreadPoolExecutor(few) as runner:
            runs = {}
            for program in dumping if arguments.sanitizer else []:
                run = commands[program], folder / f"{program.stem}.0.json"
                runs[f"{program.stem} (sanitizer)"] = [runner.submit(sanitize, *run)]
            passes += itertools.starmap(print_results, runs.items())
    print(f"{sum(passes)} of {len(passes)} were right in every run")
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
