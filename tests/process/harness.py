"""What the tests of signals, terminals and output files share.

GPUDOCTOR names the executable, and DRIVER_DOUBLE the folder of the driver's double. The tests wait
for conditions, so that a loaded machine only makes them slower.
"""

import contextlib
import ctypes
import fcntl
import os
import select
import shlex
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import textwrap
import time
import unittest
from pathlib import Path

GPUDOCTOR = os.environ["GPUDOCTOR"]
TIMEOUT = float(os.environ.get("TEST_TIMEOUT", "60"))
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "LD_LIBRARY_PATH": os.environ["DRIVER_DOUBLE"],
    "CUDA_VISIBLE_DEVICES": "0",
    "TERM": "xterm",
    "LESSHISTFILE": "-",
    "HISTFILE": "",
}
# Starts CUDA, so that `watch` exits with 0 when nothing goes wrong.
PRELUDE = """\
import ctypes, os, signal, sys, termios, time, tty
assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
def say(*words, fd=1):
    os.write(fd, " ".join(map(str, words)).encode() + b"\\n")
"""


def watch(command, *options):
    return [GPUDOCTOR, "watch", *map(str, options), "--", *command]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("the condition never held")
        time.sleep(0.005)


def stat_of(pid):
    """Return the fields of /proc/PID/stat that follow the name, or none if the process is gone."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
    return []


def is_stopped(pid):
    return stat_of(pid)[:1] == ["T"]


def descendants(pid):
    parents = {int(each.name): stat_of(each.name)[1:2] for each in Path("/proc").glob("[0-9]*")}
    found = [pid]
    for parent in found:
        found += [child for child, its in parents.items() if its == [str(parent)]]
    return found[1:]


def reset_signals():
    """A test runner in the background passes on ignored signals."""
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)


class Text:
    """The text that arrives on a descriptor."""

    def __init__(self, fd):
        self.fd = fd
        self.unread = b""

    def until(self, expected):
        """Wait for `expected`, and return the text between the last match and this one."""
        deadline = time.monotonic() + TIMEOUT
        while expected.encode() not in self.unread:
            block = b""
            if select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
                with contextlib.suppress(OSError):
                    block = os.read(self.fd, 65536)
            if not block:
                raise AssertionError(f"{expected!r} never came after {self.unread[-2000:]!r}")
            self.unread += block
        before, _, self.unread = self.unread.partition(expected.encode())
        return before.decode(errors="replace")


class Terminal(Text):
    """A pseudo-terminal, seen from the user's side."""

    def __init__(self):
        master, self.slave = os.openpty()
        super().__init__(master)
        self.resize(24, 80)
        self.initial_settings = self.settings()

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def resize(self, rows, columns):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def settings(self):
        return termios.tcgetattr(self.slave)

    def has(self, local_flag):
        return bool(self.settings()[3] & local_flag)

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            os.close(self.slave)
        self.fd = None


class Shell:
    """An interactive shell with job control. It has no line editor to change the settings."""

    PROMPT = "prompt> "

    def __init__(self, terminal):
        self.terminal = terminal
        terminal.until(self.PROMPT)

    def start(self, line):
        line = line if isinstance(line, str) else shlex.join(line)
        self.terminal.type(f"{line}\n")
        self.terminal.until(f"{line}\r\n")

    def finish(self):
        """Return what the terminal shows up to the next prompt."""
        return self.terminal.until(self.PROMPT)

    def run(self, line):
        self.start(line)
        return self.finish()

    def status(self):
        self.start("echo status=$?.")
        return int(self.finish().partition("status=")[2].partition(".")[0])


class ProcessTest(unittest.TestCase):
    def setUp(self):
        # Orphans stay our descendants, so that `end` finds them.
        set_child_subreaper = 36
        ctypes.CDLL(None).prctl(set_child_subreaper, ctypes.c_ulong(1))
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def python(self, source):
        """Return the command that runs this source."""
        script = self.folder / f"program{len(list(self.folder.glob('*.py')))}.py"
        script.write_text(PRELUDE + textwrap.dedent(source))
        return [sys.executable, "-I", str(script)]

    def start(self, command, prepare=os.setpgrp, environment=None, **streams):
        def before_exec():
            reset_signals()
            prepare()

        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=ENVIRONMENT | (environment or {}),
            preexec_fn=before_exec,  # noqa: PLW1509 (the tests have no threads)
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams,
        )
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process):
        with process:
            for pid in descendants(os.getpid()):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def run_to_end(self, command, **options):
        process = self.start(command, **options)
        out, err = process.communicate(timeout=TIMEOUT)
        return process.returncode, (out or b"").decode(), (err or b"").decode()

    def start_on_terminal(self, command, **options):
        """Start the command as the leader of a session, as `ssh -t` does."""

        def take_terminal():
            os.setsid()
            fcntl.ioctl(2, termios.TIOCSCTTY, 0)

        terminal = Terminal()
        self.addCleanup(terminal.hang_up)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.slave)
        return terminal, self.start(command, take_terminal, **streams | options)

    def shell(self):
        bash = ["bash", "--norc", "--noprofile", "--noediting", "-i"]
        terminal, _ = self.start_on_terminal(bash, environment={"PS1": Shell.PROMPT})
        return terminal, Shell(terminal)
