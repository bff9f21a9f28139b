"""Saves what a release makes of every sample, for compatibility_test.py.

Usage: save_release.py CHECKOUT OUTPUT.jsonl.gz, where CHECKOUT has been built by scripts/test.

Each line of the output is one case: its name, the files that it reads, gpudoctor's arguments, and
the release's exit code and JSON report.
"""

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(sys.argv[1]).resolve()
BUILD = CHECKOUT / "build"
DOUBLES = {
    "LD_LIBRARY_PATH": ":".join(
        str(next(BUILD.glob(f"tests/{name}_double/**/{library}")).parent)
        for name, library in (("driver", "lib/libcuda.so.1"), ("nvml", "libnvidia-ml.so.1"))
    ),
    "CUDA_VISIBLE_DEVICES": "0",
}

# Cases of tests/watch/programs, each with the options of `watch` and the settings of the doubles.
WATCHED = """
illegal-address; misaligned-address; assert-fails; launch-failure; timeout; inlined-in-lambda
child-fault; fault-then-exit-zero; fault-then-killed; busy-stream; captured-graph
captured-graph --pinpoint; grid-over; grid-70000 --as geforce-9800-gt; runtime-refuses; block-over
grid-empty; shared-over; registers-over; other-architecture; future-ptx; no-context
fork-and-allocate; start CUDA_VISIBLE_DEVICES=; start CUDA_DOUBLE_INIT_ERROR=803
start CUDA_DOUBLE_INIT_ERROR=34; start CUDA_DOUBLE_COMPUTE_MODE=2; request-100-gib
request-30-gib CUDA_DOUBLE_FAIL_IN=cuMemAlloc:801; request-30-gib CUDA_DOUBLE_OTHERS_MIB=61440
request-30-gib --free-memory 4GiB CUDA_DOUBLE_WATCHDOG=1; request-negative; leak; leak-mapped
contexts-leaked; contexts-leaked CUDA_DOUBLE_TOTAL_MIB=4200; fragmented-pool
write-one-past --guard; write-one-past-odd --guard; read-one-past --guard; freed-large; freed-small
one-slow-block; three-seconds --hang-after 1s; every-kind; every-kind --guard; retry-poll-capture
"""

PROBED = """
CUDA_DOUBLE_DEVICES=1; CUDA_VISIBLE_DEVICES=; CUDA_DOUBLE_INIT_ERROR=34; CUDA_DOUBLE_INIT_ERROR=802
CUDA_DOUBLE_INIT_ERROR=803; CUDA_DOUBLE_INIT_ERROR=804; CUDA_DOUBLE_COMPUTE_MODE=2
CUDA_DOUBLE_WRONG_RESULTS=1; CUDA_DOUBLE_CRASH_IN=cuInit; NVML_DOUBLE_ECC_ERRORS=3
CUDA_DOUBLE_OTHERS_MIB=81800 NVML_DOUBLE_TENANTS=2; NVML_DOUBLE_REMAP_PENDING=1
NVML_DOUBLE_REMAP_FAILED=1; NVML_DOUBLE_CLOCK_REASONS=64; NVML_DOUBLE_LOST=0
NVML_DOUBLE_MIG=1 CUDA_DOUBLE_INIT_ERROR=100; CUDA_DOUBLE_FAIL_IN=cuModuleLoadData:221
"""


def gpudoctor(arguments, folder, settings=None):
    return subprocess.run(
        [BUILD / "bin/gpudoctor", *arguments],
        cwd=folder,
        env=os.environ | DOUBLES | (settings or {}),
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def case(name, files, arguments, keys=None, settings=None):
    """With `keys`, only those members of the report are kept: the others change from run to run."""
    with tempfile.TemporaryDirectory() as folder:
        for file, text in files.items():
            Path(folder, file).write_text(text)
        done = gpudoctor([arguments[0], "--json", *arguments[1:]], folder, settings)
    report = json.loads(done.stdout or done.stderr)
    return {
        "name": name,
        "files": files,
        "arguments": arguments,
        "settings": settings or {},
        "exit": done.returncode,
        "report": report if keys is None else {key: report[key] for key in keys},
    }


def record(arguments, files=None, settings=None):
    with tempfile.TemporaryDirectory() as folder:
        for file, text in (files or {}).items():
            Path(folder, file).write_text(text)
        gpudoctor([arguments[0], "--redact", "--record", "out", *arguments[1:]], folder, settings)
        return Path(folder, "out").read_text().replace(f"{CHECKOUT}/", "")


def replay(name, recording):
    return case(name, {"run.jsonl": recording}, ["explain", "run.jsonl"])


def entries(text):
    for entry in filter(None, map(str.strip, re.split("[;\n]", text))):
        settings = dict(word.split("=") for word in entry.split() if "=" in word)
        yield entry, [word for word in entry.split() if "=" not in word], settings


def log_cases():
    for file in sorted(CHECKOUT.glob("tests/logs/samples*.txt")):
        for number, sample in enumerate(file.read_text().split("\n=== ")[1:], 1):
            files = {"run.log": sample.partition("\n")[2] + "\n"}
            yield case(f"log {file.stem} {number}", files, ["explain", "run.log"])
            recording = record(["explain", "run.log"], files)
            yield replay(f"recorded log {file.stem} {number}", recording)


def recording_cases():
    for file in sorted(CHECKOUT.glob("scenarios/*/recording.jsonl")):
        yield replay(f"scenario {file.parent.name}", file.read_text())
    for name, (program, *options), settings in entries(WATCHED):
        command = ["watch", *options, "--", str(BUILD / "tests/watch/programs/linked"), program]
        yield replay(f"watch {name}", record(command, settings=settings))
    for name, _, settings in entries(PROBED):
        yield replay(f"probe {name}", record(["probe"], settings=settings))


def report_cases(replays):
    reports = {each["name"]: json.dumps(each["report"]) for each in replays}
    for before, after in (
        ("watch every-kind", "watch leak"),
        ("watch illegal-address", "watch every-kind"),
        ("scenario grid-overflow", "scenario grid-overflow"),
        ("probe CUDA_DOUBLE_DEVICES=1", "probe NVML_DOUBLE_ECC_ERRORS=3"),
    ):
        files = {"before.json": reports[before], "after.json": reports[after]}
        yield case(f"compare {before}, {after}", files, ["compare", *files])
    files = {"card.json": reports["probe CUDA_DOUBLE_DEVICES=1"]}
    yield case("profile", files, ["watch", "--as", "card.json", "--", "true"], ["profile"])


def scenario_file_cases():
    """Without a GPU, `run` reads and checks the file, compiles its kernel and exits with 3."""
    for file in [*CHECKOUT.glob("scenarios/*/scenario.json"), *CHECKOUT.glob("docs/*/*.json")]:
        if '"source"' in file.read_text():
            files = {each.name: each.read_text() for each in (file, *file.parent.glob("*.cu"))}
            name, settings = f"file {file.parent.name}", {"CUDA_DOUBLE_INIT_ERROR": "100"}
            yield case(name, files, ["run", file.name], ["command"], settings)


def main():
    replays = list(recording_cases())
    cases = [*log_cases(), *replays, *report_cases(replays), *scenario_file_cases()]
    text = "".join(json.dumps(each) + "\n" for each in cases)
    Path(sys.argv[2]).write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
