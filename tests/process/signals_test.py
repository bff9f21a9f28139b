"""Each signal reaches a watched program once, however it was addressed."""

import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path
from signal import SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2

from harness import (
    GPUDOCTOR,
    TIMEOUT,
    ProcessTest,
    Text,
    descendants,
    is_stopped,
    wait_until,
    watch,
)

CLASSIC = (SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2)
OTHERS = (signal.SIGXCPU, signal.SIGABRT, signal.SIGURG, signal.SIGTSTP, signal.SIGRTMIN)
# gpudoctor forwards in order, so all earlier signals have arrived when this one does.
MARKER = SIGALRM
PRINT_SIGNALS = f"""
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
if "own-group" in sys.argv:
    os.setpgid(0, 0)
say(os.getppid(), os.getpid(), "ready")
printed = signal.valid_signals() - {{signal.SIGCONT}}
while True:
    number = signal.sigwaitinfo(printed).si_signo
    if number == {int(MARKER)}:
        while pending := signal.sigtimedwait(printed, 0):
            say(f"<{{pending.si_signo}}>")
    say("marker" if number == {int(MARKER)} else f"<{{number}}>")
"""


class Receiver:
    """A watched program that prints the signals that it gets."""

    def __init__(self, text):
        self.text = text
        self.gpudoctor, self.pid = map(int, text.until("ready").split())

    def signals(self):
        """Return the signals since the last call."""
        os.kill(self.gpudoctor, MARKER)
        words = self.text.until("marker").replace("^C", "").split()
        return [int(word.strip("<>")) for word in words]

    def extra_signals(self, number):
        """Wait for the signal, and return any that follow it."""
        self.text.until(f"<{number}>")
        return self.signals()

    def one_copy_each(self, number, send):
        """Stop gpudoctor while the program gets the signal, so that two copies cannot merge."""
        os.kill(self.gpudoctor, signal.SIGSTOP)
        wait_until(lambda: is_stopped(self.gpudoctor))
        send()
        self.text.until(f"<{number}>")
        os.kill(self.gpudoctor, signal.SIGCONT)
        return self.signals()


class Signals(ProcessTest):
    def receiver(self, *arguments, options=(), before=()):
        command = watch([*self.python(PRINT_SIGNALS), *arguments], *options)
        self.process = self.start([*before, *command])
        return Receiver(Text(self.process.stdout.fileno()))

    def test_a_signal_to_the_group_arrives_once(self):
        for options in ((), ("--no-capture",)):
            receiver = self.receiver(options=options)
            for number in CLASSIC + OTHERS:
                with self.subTest(signal=number, options=options):
                    os.killpg(receiver.gpudoctor, number)
                    self.assertEqual(receiver.extra_signals(number), [])

    def test_a_signal_to_the_group_arrives_once_when_gpudoctor_is_late(self):
        receiver = self.receiver()
        extra = receiver.one_copy_each(SIGTERM, lambda: os.killpg(receiver.gpudoctor, SIGTERM))
        self.assertEqual(extra, [])

    def test_a_signal_to_gpudoctor_alone_arrives_once(self):
        receiver = self.receiver()
        for number in CLASSIC + OTHERS:
            with self.subTest(signal=number):
                os.kill(receiver.gpudoctor, number)
                self.assertEqual(receiver.extra_signals(number), [])

    def test_a_signal_to_the_group_does_not_hide_the_next_to_gpudoctor(self):
        receiver = self.receiver()
        for send in (os.killpg, os.kill, os.kill, os.killpg):
            send(receiver.gpudoctor, SIGTERM)
            self.assertEqual(receiver.extra_signals(SIGTERM), [])

    def test_a_signal_to_every_process_arrives_once(self):
        for arguments in ((), ("own-group",)):
            receiver = self.receiver(*arguments)
            self.assertEqual(receiver.signals(), [])
            job = [receiver.gpudoctor, *descendants(receiver.gpudoctor)]
            for order in (job, job[::-1]):
                with self.subTest(arguments=arguments, gpudoctor_first=order is job):
                    for pid in order:
                        os.kill(pid, SIGTERM)
                    self.assertEqual(receiver.extra_signals(SIGTERM), [])

    def test_timeout_is_not_repeated(self):
        """`timeout` signals its child and then its group. SIGALRM makes it expire."""
        for arguments in ((), ("own-group",)):
            with self.subTest(arguments=arguments):
                receiver = self.receiver(*arguments, before=("timeout", "1h"))
                self.process.send_signal(SIGALRM)
                self.assertEqual(receiver.extra_signals(SIGTERM), [])

    def test_a_program_in_its_own_group_gets_the_signal_to_ours_once(self):
        receiver = self.receiver("own-group")
        for send in (os.killpg, os.kill):
            send(receiver.gpudoctor, SIGTERM)
            self.assertEqual(receiver.extra_signals(SIGTERM), [])

    def test_ctrl_c_arrives_once(self):
        for arguments in ((), ("own-group",)):
            with self.subTest(arguments=arguments):
                terminal, shell = self.shell()
                shell.start(watch([*self.python(PRINT_SIGNALS), *arguments]))
                receiver = Receiver(terminal)
                terminal.type("\x03")
                self.assertEqual(receiver.extra_signals(SIGINT), [])

    def test_a_hangup_reaches_the_program_when_gpudoctor_leads_the_session(self):
        program = """
            signal.signal(signal.SIGHUP, lambda *_: os._exit(17))
            say("ready")
            while True:
                time.sleep(0.01)
            """
        terminal, process = self.start_on_terminal(watch(self.python(program)))
        terminal.until("ready")
        terminal.hang_up()
        self.assertEqual(process.wait(TIMEOUT), 17)

    def test_selecting_gpudoctor_by_name_still_reaches_the_program(self):
        """Selects among our own descendants, as pkill, `pkill -f` and pidof would."""
        selectors = {
            "name": lambda process: "gpudoctor" in (process / "comm").read_text(),
            "command": lambda process: "gpudoctor\0watch" in (process / "cmdline").read_text(),
            "executable": lambda process: (process / "exe").samefile(GPUDOCTOR),
            "script": lambda process: str(self.folder) in (process / "cmdline").read_text(),
        }
        receiver = self.receiver()
        job = [receiver.gpudoctor, *descendants(receiver.gpudoctor)]
        for name, selects in selectors.items():
            with self.subTest(name):
                for pid in [pid for pid in job if selects(Path(f"/proc/{pid}"))]:
                    os.kill(pid, SIGTERM)
                self.assertEqual(receiver.extra_signals(SIGTERM), [])

    def test_signals_are_forwarded_without_the_witness(self):
        copy = self.folder / "bin/gpudoctor"
        copy.parent.mkdir()
        shutil.copy(GPUDOCTOR, copy)
        process = self.start([copy, *watch(self.python(PRINT_SIGNALS))[1:]])
        receiver = Receiver(Text(process.stdout.fileno()))
        process.terminate()
        self.assertEqual(receiver.extra_signals(SIGTERM), [])

    def test_the_witness_ends_with_gpudoctor(self):
        process = self.start(watch(self.python("say('ready'); sys.stdin.read()"), "--no-capture"))
        Text(process.stdout.fileno()).until("ready")
        children = descendants(process.pid)
        self.assertEqual(len(children), 2)
        process.communicate(timeout=TIMEOUT)
        self.assertEqual([pid for pid in children if Path(f"/proc/{pid}").exists()], [])

    def test_the_recording_is_saved_for_a_sigterm_to_the_group(self):
        recording = self.folder / "recording.jsonl"
        receiver = self.receiver(options=("--record", recording))
        os.killpg(receiver.gpudoctor, SIGTERM)
        self.assertEqual(receiver.extra_signals(SIGTERM), [])
        explained = subprocess.run(
            [GPUDOCTOR, "explain", "--json", recording], capture_output=True, check=False
        )
        self.assertIn(b'"replay"', explained.stdout)


if __name__ == "__main__":
    unittest.main()
