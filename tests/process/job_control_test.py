"""gpudoctor stops and ends in a way that makes a shell react as it would to the program."""

import os
import resource
import shlex
import signal
import termios
import time
import unittest

from harness import TIMEOUT, ProcessTest, Text, is_stopped, wait_until, watch

DIE_OF_ARGUMENT = """
import resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
ctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE
number = int(sys.argv[1])
if number != signal.SIGKILL:
    signal.signal(number, signal.SIG_DFL)
os.kill(os.getpid(), number)
"""
ECHO_A_LINE = """
say(os.getpid(), "ready")
say("read", sys.stdin.readline().strip())
"""


class Ending(ProcessTest):
    def dying_of(self, number):
        return watch([*self.python(DIE_OF_ARGUMENT), str(int(number))], "--report", "report.json")

    def test_dies_of_an_interrupt_after_the_report(self):
        for number in (signal.SIGINT, signal.SIGQUIT):
            with self.subTest(signal=number):
                self.assertEqual(self.run_to_end(self.dying_of(number))[0], -number)
                self.assertIn(f'"signal": {number}', (self.folder / "report.json").read_text())

    def test_a_shell_sees_128_plus_the_signal(self):
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
            with self.subTest(signal=number):
                shell = ["sh", "-c", '"$@"; echo $?', "sh", *self.dying_of(number)]
                self.assertEqual(self.run_to_end(shell)[1], f"{128 + number}\n")

    def test_exits_with_a_code_for_other_signals(self):
        for name in ("SIGSEGV", "SIGABRT", "SIGKILL", "SIGTERM", "SIGHUP", "SIGPIPE"):
            with self.subTest(name):
                number = signal.Signals[name]
                self.assertEqual(self.run_to_end(self.dying_of(number))[0], 128 + number)

    def test_leaves_no_core_file(self):
        def allow_cores():
            most = resource.getrlimit(resource.RLIMIT_CORE)[1]
            resource.setrlimit(resource.RLIMIT_CORE, (most, most))

        process = self.start(self.dying_of(signal.SIGQUIT), allow_cores)
        ended = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        self.assertEqual((ended.si_code, ended.si_status), (os.CLD_KILLED, signal.SIGQUIT))

    def test_a_program_that_handles_ctrl_c_keeps_its_status(self):
        program = """
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            say("ready")
            signal.sigwait([signal.SIGINT])
            os._exit(17)
            """
        terminal, process = self.start_on_terminal(watch(self.python(program)))
        terminal.until("ready")
        terminal.type("\x03")
        self.assertEqual(process.wait(TIMEOUT), 17)

    def test_ctrl_c_ends_a_loop(self):
        command = shlex.join(watch(["sh", "-c", "echo ready; exec sleep 600"]))
        loop = f"for i in 1 2; do {command}; done"
        for line in (loop, shlex.join(["bash", "-c", loop])):
            with self.subTest(line):
                terminal, shell = self.shell()
                shell.start(line)
                terminal.until("ready")
                terminal.type("\x03")
                self.assertNotIn("ready", shell.finish())
                self.assertEqual(shell.status(), 128 + signal.SIGINT)

    def test_ctrl_c_during_the_report_is_not_lost(self):
        """gpudoctor waits at the second report, which is a pipe that has no reader yet."""
        os.mkfifo(self.folder / "second.json")
        reports = ("--report", "first.json", "--report", "second.json")
        terminal, process = self.start_on_terminal(watch(self.python(""), *reports))
        wait_until((self.folder / "first.json").exists)
        terminal.type("\x03")
        terminal.until("^C")
        self.assertIn("program_exit", (self.folder / "second.json").read_text())
        self.assertEqual(process.wait(TIMEOUT), -signal.SIGINT)

    def test_the_terminal_is_restored_after_a_crash_as_the_shell_would(self):
        crash = [*self.python("tty.setraw(0)\n" + DIE_OF_ARGUMENT), str(int(signal.SIGSEGV))]
        for command in (crash, watch(crash), watch(crash, "--no-capture")):
            with self.subTest(command):
                terminal, shell = self.shell()
                before = terminal.settings()
                shell.run(command)
                self.assertEqual(terminal.settings(), before)


class Stopping(ProcessTest):
    def test_ctrl_z_and_fg(self):
        terminal, shell = self.shell()
        shell.start(watch(self.python(ECHO_A_LINE)))
        program = int(terminal.until("ready"))
        terminal.type("\x1a")
        self.assertIn("Stopped", shell.finish())
        self.assertTrue(is_stopped(program))
        shell.start("fg")
        terminal.type("hello\n")
        self.assertIn("read hello", shell.finish())
        self.assertEqual(shell.status(), 0)

    def test_the_prompt_waits_for_the_programs_handler(self):
        program = """
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])
            cooked = termios.tcgetattr(1)
            tty.setcbreak(1)
            say("ready")
            signal.sigwait([signal.SIGTSTP])
            time.sleep(0.2)
            termios.tcsetattr(1, termios.TCSADRAIN, cooked)
            say("suspending")
            os.kill(os.getpid(), signal.SIGSTOP)
            tty.setcbreak(1)
            say("resumed")
            say("key", os.read(0, 1))
            """
        terminal, shell = self.shell()
        shell.start(watch(self.python(program)))
        terminal.until("ready")
        terminal.type("\x1a")
        self.assertRegex(shell.finish(), r"(?s)suspending.*Stopped")
        shell.start("fg")
        terminal.until("resumed")
        terminal.type("q")
        self.assertIn("key b'q'", shell.finish())

    def test_a_program_that_ignores_ctrl_z_keeps_the_terminal(self):
        terminal, shell = self.shell()
        ignore = "signal.signal(signal.SIGTSTP, signal.SIG_IGN)"
        shell.start(watch(self.python(ignore + ECHO_A_LINE)))
        terminal.until("ready")
        terminal.type("\x1a")
        terminal.until("^Z")
        terminal.type("hello\n")
        self.assertNotIn("Stopped", shell.finish())
        self.assertEqual(shell.status(), 0)

    def test_a_program_that_suspends_itself_returns_to_the_shell(self):
        _, shell = self.shell()
        program = self.python("os.kill(os.getpid(), signal.SIGTSTP); say('resumed')")
        self.assertIn("Stopped", shell.run(watch(program)))
        self.assertIn("resumed", shell.run("fg"))
        self.assertEqual(shell.status(), 0)

    def test_a_background_job_stops_to_read_and_leaves_the_settings_alone(self):
        terminal, shell = self.shell()
        program = self.python("tty.setcbreak(1); say('waiting'); say('key', os.read(0, 1))")
        shell.start(f"set -b; {shlex.join(watch(program))} &")
        terminal.until("Stopped")
        self.assertTrue(terminal.has(termios.ICANON))
        shell.start("fg")
        wait_until(lambda: not terminal.has(termios.ICANON))
        terminal.type("q")
        terminal.until("key ")
        self.assertEqual(terminal.until("\r\n"), "b'q'")

    def test_stopping_and_continuing_gpudoctor_alone_does_so_to_the_program(self):
        process = self.start(watch(self.python(ECHO_A_LINE)))
        program = int(Text(process.stdout.fileno()).until("ready\n"))
        process.send_signal(signal.SIGTSTP)
        wait_until(lambda: is_stopped(process.pid) and is_stopped(program))
        process.send_signal(signal.SIGCONT)
        self.assertEqual(process.communicate(b"hello\n", TIMEOUT)[0], b"read hello\n")

    def test_stopping_and_continuing_the_program_alone_leaves_gpudoctor_running(self):
        for number in (signal.SIGSTOP, signal.SIGTSTP):
            with self.subTest(signal=number):
                process = self.start(watch(self.python(ECHO_A_LINE)))
                program = int(Text(process.stdout.fileno()).until("ready\n"))
                os.kill(program, number)
                wait_until(lambda pid=program: is_stopped(pid))
                # Give gpudoctor the time to make the mistake of stopping too.
                time.sleep(0.2)
                os.kill(program, signal.SIGCONT)
                self.assertEqual(process.communicate(b"hello\n", TIMEOUT)[0], b"read hello\n")
                self.assertEqual(process.returncode, 0)


if __name__ == "__main__":
    unittest.main()
