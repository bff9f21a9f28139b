"""Runs each program of slow/ on a real GPU under `watch --why slow`, before and after its fix.

A program states its first cause as `slow:`, and an expression for the advice as `fix:`. With the
argument "fixed" it applies that advice, and the expression's groups follow as further arguments. The
finding must then go, and the time that plain runs gain must stay within the bound that was printed.
For PyTorch, the busy share must be torch.profiler's. Both measure the same steps of one more run,
since two runs of a program can differ by 10 points.

The programs start side by side, and then take turns on the GPU.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from programs_test import SETTINGS, command_for, free_port, lines_marked, stated

FOLDER = Path(__file__).resolve().parent / "slow"
PROGRAMS_AT_ONCE = 12
MOST_POINTS = 5


class Run:
    def __init__(self, command, stem, **settings):
        settings |= {
            "PYTHONPATH": str(FOLDER / "site-packages"),
            "TAKE_TURNS": "1",
            "TRITON_CACHE_DIR": tempfile.mkdtemp(),
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        }
        self.stem, self.figures = stem, []
        with open(f"{stem}.txt", "w") as errors:
            self.process = subprocess.Popen(
                ["timeout", "300", *command],
                env=os.environ | SETTINGS | settings,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )

    def await_word(self, word):
        lines = (line.split() for line in self.process.stdout if line.startswith(word))
        return [float(figure) for figure in next(lines, [word])[1:]]

    def take_turn(self):
        if self.process.poll() is None:
            print(file=self.process.stdin, flush=True)
        self.figures = self.await_word("step")

    def report(self):
        return json.loads(Path(f"{self.stem}.json").read_text())

    def busy_points(self):
        return 100 * self.report()["time_use"][0]["busy_share"]


def watch_command(gpudoctor, stem):
    return [gpudoctor, "watch", "--why=slow", f"--report={stem}.json", f"--record={stem}.rec", "--"]


class Twin(NamedTuple):
    """The runs of a program, or of its fixed form."""

    watched: Run
    plain: Run
    profiled: Run | None  # it is watched too


def start(gpudoctor, program, command, stem):
    def watch(stem, **settings):
        return Run([*watch_command(gpudoctor, stem), *command], stem, **settings)

    compiles = stated(program, "slow") == ["recompilation"]
    can_profile = "import torch" in program.read_text() and not compiles
    profiled = watch(f"{stem}.profiled", PROFILE="1") if can_profile else None
    return Twin(watch(stem), Run(command, f"{stem}.plain"), profiled)


def warnings_in(report):
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def find_advice(program, twin):
    """Returns the match of the program's `fix:` in its first warning, or None."""
    if not (stated(program, "fix") and twin.watched.figures):
        return None
    first = next(iter(warnings_in(twin.watched.report())), {"fix": ""})
    return re.search(stated(program, "fix")[0], first["fix"])


def check_busy_share(twin, mistakes):
    """Compares in the profiled run, and in the other with the profiler's kernel time for a step."""
    if twin.profiled is None:
        return f"busy {twin.watched.busy_points():.1f}"
    kernel_seconds = twin.profiled.figures[1]
    together, apart = (
        (run.busy_points(), 100 * kernel_seconds / run.figures[0])
        for run in (twin.profiled, twin.watched)
    )
    # The profiler stretches a graph of tiny kernels until they alone outlast an unprofiled step.
    # Its gaps count as busy in gpudoctor, so all that can be checked is that the GPU is always busy.
    is_stretched = apart[1] > 100
    pairs = [(apart[0], 100)] if is_stretched else [together, apart]
    if any(abs(ours - theirs) > MOST_POINTS for ours, theirs in pairs):
        mistakes.append("another busy share")
    return "busy {:.1f} against {:.1f} together, {:.1f} against {:.1f} apart".format(
        *together, *apart
    )


def check_finding(program, twins, mistakes):
    """Returns the real gain and its bound."""
    watched, plain, _ = twins[0]
    [cause] = stated(program, "slow")
    first = next(iter(warnings_in(watched.report())), {"id": "nothing"})
    if first["id"] != cause:
        mistakes.append(f"found {first['id']}")
        return None
    place = first.get("location", {})
    if place.get("file") != str(program) or place["line"] not in lines_marked(program, "here"):
        mistakes.append(f"points at {place.get('file')}:{place.get('line')}")
    if not find_advice(program, twins[0]):
        mistakes.append("other advice")
        return None
    fixed, plain_fixed, _ = twins[1]
    if "steps" not in fixed.report()["time_use"][0]:
        mistakes.append("no steps after the fix")
    if cause in [finding["id"] for finding in warnings_in(fixed.report())]:
        mistakes.append("it stays after the fix")
    [bound] = [fact["most_gain"] for fact in first["facts"] if fact["kind"] == "time-lost"]
    gain = 1 - plain_fixed.figures[0] / plain.figures[0]
    if gain > bound:
        mistakes.append("gains more than the bound")
    return gain, bound


def judge(program, twins):
    """Returns whether all was right, and the gain with its bound."""
    if not all(run.figures for twin in twins for run in twin if run):
        print(f"{program.stem:32}did not finish", flush=True)
        return False, None
    mistakes, gains = [], None
    figures = [check_busy_share(twin, mistakes) for twin in twins]
    if stated(program, "slow") == ["none"]:
        alarms = warnings_in(twins[0].watched.report())
        mistakes += [f"a false alarm: {each['id']}" for each in alarms]
    elif gains := check_finding(program, twins, mistakes):
        figures.append(f"gain {gains[0]:.0%} of {gains[1]:.0%}")
    print(f"{program.stem:32}{'; '.join(mistakes) or 'right'}  ({', '.join(figures)})", flush=True)
    return not mistakes, gains


def take_turns(twins):
    everyone = [run for twin in twins for run in twin if run]
    for run in everyone:
        run.await_word("ready")
    for run in everyone:
        run.take_turn()
    with ThreadPoolExecutor(max(len(everyone), 1)) as pool:
        list(pool.map(lambda run: run.process.communicate(), everyone))


def run_together(gpudoctor, commands, folder):
    twins = {
        program: [start(gpudoctor, program, command, folder / program.stem)]
        for program, command in commands
    }
    take_turns(own[0] for own in twins.values())
    for program, command in commands:
        if advice := find_advice(program, twins[program][0]):
            fixed = [*command, "fixed", *advice.groups()]
            twins[program].append(
                start(gpudoctor, program, fixed, folder / f"{program.stem}.fixed")
            )
    take_turns(twin for own in twins.values() for twin in own[1:])
    return [judge(program, own) for program, own in twins.items()]


def check_slow_rank(gpudoctor, folder, deed):
    stem, program = folder / f"ranks.{deed}", FOLDER / "ranks.py"
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command = [
        *watch_command(gpudoctor, stem),
        *launcher,
        f"--master-port={free_port()}",
        program,
        deed,
    ]
    with open(f"{stem}.txt", "w") as output:
        subprocess.run(["timeout", "90", *command], stdout=output, stderr=output, check=False)
    found = [
        (finding["process"]["rank"], [finding.get("location", {}).get("line")])
        for finding in warnings_in(json.loads(Path(f"{stem}.json").read_text()))
        if finding["id"] == "slow-rank"
    ]
    is_right = found == ([(1, lines_marked(program, "here"))] if deed == "slow" else [])
    print(f"{stem.name:32}{'right' if is_right else found}", flush=True)
    return is_right, None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpudoctor", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX", help="run the files so named")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for reports, recordings, output")
    arguments = parser.parse_args()
    files = sorted(file for file in FOLDER.glob("*.*") if re.search(arguments.only, file.name))
    programs = [file for file in files if stated(file, "slow")]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        built = pool.map(lambda program: command_for(program, Path(scratch)), programs)
        commands, results = list(zip(programs, built, strict=True)), []
        for at in range(0, len(commands), PROGRAMS_AT_ONCE):
            results += run_together(
                arguments.gpudoctor, commands[at : at + PROGRAMS_AT_ONCE], folder
            )
        if FOLDER / "ranks.py" in files:
            results += [
                check_slow_rank(arguments.gpudoctor, folder, deed) for deed in ("slow", "even")
            ]
    gains = [both for _, both in results if both]
    halves = sum(2 * gain >= bound for gain, bound in gains)
    right = sum(is_right for is_right, _ in results)
    print(
        f"{right} of {len(results)} right; {halves} of {len(gains)} gained half their bound or more"
    )
    return 0 if results and right == len(results) and 2 * halves >= len(gains) else 1


if __name__ == "__main__":
    sys.exit(main())
