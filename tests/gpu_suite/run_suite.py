#!/usr/bin/env python3
"""Run faulty and healthy programs under `gpudoctor watch` on a real GPU and judge the reports.

Exits 1 if a case failed; otherwise 77 if there is no GPU or a case had to be skipped.
"""

import argparse
import contextlib
import importlib.util
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cases import CASES, FRAMEWORKS, STATIC, Case

sys.path.append(str(Path(__file__).resolve().parents[1] / "gpu_programs"))
from programs_test import FAULTS_AT_ONCE

SKIPPED = 77
Json = dict[str, Any]


@dataclass
class Result:
    verdict: str
    why: str = ""
    seconds: float = 0


def blame_problems(case: Case, finding: Json) -> Iterator[str]:
    kernel, suspects = finding.get("kernel", ""), finding.get("suspects", [])
    if case.may_be_unsettled and any(case.kernel in suspect for suspect in suspects):
        if kernel or finding["confidence"] == "confirmed":
            yield "sure of itself despite several suspects"
    elif case.kernel not in kernel:
        yield f"blamed {kernel or suspects or 'no kernel'}, not {case.kernel}"


def finding_problems(case: Case, finding: Json, output: str) -> Iterator[str]:
    if finding["id"] != case.cause:
        yield f"found {finding['id']}, not {case.cause}: {finding['summary']}"
        return
    if case.severity and finding["severity"] != case.severity:
        yield f"severity is {finding['severity']}, not {case.severity}"
    if case.confidence and finding["confidence"] != case.confidence:
        yield f"confidence is {finding['confidence']}, not {case.confidence}"
    yield from blame_problems(case, finding)
    text = re.sub(r"(?<=\d),(?=\d{3})", "", json.dumps(finding))
    yield from (f"does not say {words!r}" for words in case.says if words not in text)
    line = re.search(r"^blame line (\d+)$", output, re.MULTILINE)
    if line and finding.get("location", {}).get("line") != int(line[1]):
        yield f"points to {finding.get('location')}, not to line {line[1]}"


def problems(case: Case, report: Json, status: int, output: str) -> Iterator[str]:
    findings = report.get("findings", [])
    program_status = report.get("program_exit", {}).get("code")
    has_error = any(finding["severity"] == "error" for finding in findings)
    if program_status is not None and status != (program_status or int(has_error)):
        yield f"exit status {status}, the program's being {program_status}"
    if not case.cause:
        if program_status != 0:
            yield f"the program ended with {report.get('program_exit')}"
        for finding in findings:
            if finding["severity"] != "note":
                yield f"false alarm {finding['id']}: {finding['summary']}"
    elif findings:
        yield from finding_problems(case, findings[0], output)
    else:
        yield f"found nothing, not {case.cause}"


@dataclass
class Runner:
    gpudoctor: Path
    programs: Path
    folder: Path
    timeout: float

    def command(self, case: Case) -> list[str]:
        if case.program in FRAMEWORKS:
            script = Path(__file__).resolve().parent / "python" / f"with_{case.program}.py"
            return [sys.executable, str(script), case.argument]
        return [str(self.programs / case.program), case.argument]

    def execute(self, case: Case, command: list[str], stem: str) -> int | None:
        """Return the exit status, or None if it had to be stopped."""
        settings = {k: v.format(programs=self.programs) for k, v in case.environment.items()}
        with open(f"{stem}.out", "wb") as out, open(f"{stem}.err", "wb") as err:
            process = subprocess.Popen(
                command,
                env={**os.environ, "OMP_NUM_THREADS": "1", **settings},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        try:
            return process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return None

    @contextlib.contextmanager
    def other_process(self) -> Iterator[None]:
        command = [str(self.programs / STATIC), "hold"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            assert holder.stdout is not None
            holder.stdout.readline()
            yield

    def judge(self, case: Case, stem: str) -> Result:
        if case.program in FRAMEWORKS and importlib.util.find_spec(case.program) is None:
            return Result("skip", f"needs {case.program}")
        watch = [str(self.gpudoctor), "watch", *case.options.split()]
        watch += ["--report", f"{stem}.json", "--record", f"{stem}.jsonl", "--"]
        Path(f"{stem}.json").unlink(missing_ok=True)
        with self.other_process() if case.other_process else contextlib.nullcontext():
            status = self.execute(case, watch + self.command(case), stem)
        output = Path(f"{stem}.out").read_text(errors="replace")
        if status is None:
            return Result("FAIL", f"did not end within {self.timeout:g} s")
        if status == SKIPPED:
            return Result("skip", output.strip())
        try:
            report = json.loads(Path(f"{stem}.json").read_text())
        except (OSError, ValueError) as error:
            return Result("FAIL", f"exit status {status} and no report: {error}")
        found = list(problems(case, report, status, output))
        if case.prints not in Path(f"{stem}.err").read_text(errors="replace"):
            found.append(f"does not print {case.prints!r}")
        if not case.cause and report.get("program_exit") != {"code": 0}:
            plain = self.execute(case, self.command(case), f"{stem}.unwatched")
            found.append(f"unwatched, its status is {plain}")
        return Result("FAIL" if found else "ok", "; ".join(found))

    def run(self, case: Case, attempt: int) -> Result:
        start = time.monotonic()
        result = self.judge(case, str(self.folder / f"{case.name.replace('/', '.')}.{attempt}"))
        result.seconds = time.monotonic() - start
        return result


def show(case: Case, runs: list[Future[Result]]) -> str:
    results = [run.result() for run in runs]
    worst = min(results, key=lambda result: ["FAIL", "skip", "ok"].index(result.verdict))
    passed = sum(result.verdict == "ok" for result in results)
    tally = f" {passed}/{len(results)}" if len(results) > 1 else ""
    print(f"{worst.verdict:4} {worst.seconds:4.1f}s {case.name}{tally} {worst.why}".rstrip())
    sys.stdout.flush()
    return worst.verdict


def run_together(runner: Runner, cases: list[Case], jobs: int, repeat: int) -> list[str]:
    # The frameworks are slow to start, so they go first.
    cases = sorted(cases, key=lambda case: case.program not in FRAMEWORKS)
    with ThreadPoolExecutor(jobs) as pool:
        runs = [
            [pool.submit(runner.run, case, n) for n in range(repeat if case.repeated else 1)]
            for case in cases
        ]
        return [show(case, its_runs) for case, its_runs in zip(cases, runs, strict=True)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpudoctor", type=Path)
    parser.add_argument("programs", type=Path, help="the folder of the suite's executables")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the cases so named")
    parser.add_argument("--repeat", type=int, default=1, help="runs of each kind of kernel fault")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for reports, recordings, output")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    cases = [case for case in CASES if re.search(arguments.only, case.name)]
    if not cases:
        sys.exit(f"no case matches {arguments.only}")
    # Recovery from a fault stalls the whole GPU, which would look like slow healthy kernels.
    few = min(arguments.jobs, FAULTS_AT_ONCE)
    phases = [
        ([case for case in cases if not case.alone and case.cause], few),
        ([case for case in cases if not case.alone and not case.cause], arguments.jobs),
        ([case for case in cases if case.alone], 1),
    ]
    start = time.monotonic()
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        runner = Runner(
            arguments.gpudoctor.resolve(), arguments.programs.resolve(), folder, arguments.timeout
        )
        for group, jobs in phases:
            verdicts += run_together(runner, group, jobs, arguments.repeat)
    passed, failed, skipped = (verdicts.count(verdict) for verdict in ("ok", "FAIL", "skip"))
    print(f"{passed} passed, {failed} failed, {skipped} skipped, {time.monotonic() - start:.0f} s")
    return 1 if failed else SKIPPED if skipped else 0


if __name__ == "__main__":
    sys.exit(main())
