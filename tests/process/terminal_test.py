"""Programs that use the terminal work under `watch`, which still reads their error output."""

import os
import shutil
import subprocess
import termios
import textwrap
import unittest

from harness import TIMEOUT, ProcessTest, descendants, stat_of, wait_until, watch

CURSES = """
import curses
def main(screen):
    screen.addstr("ready")
    screen.timeout(100)
    while (key := screen.getch()) == curses.KEY_RESIZE or key < 0:
        screen.clear()
        screen.addstr("size=%dx%d" % screen.getmaxyx())
    return key
say("key", curses.wrapper(main))
"""
# Inside `with relay_held()`, the relay is too late to copy any change.
LATE_RELAY = """
import contextlib, pathlib
def wait_for(condition):
    while not condition():
        time.sleep(0.001)
def wait_for_copy():
    wait_for(lambda: termios.tcgetattr(0) == termios.tcgetattr(2))
@contextlib.contextmanager
def relay_held():
    parent = os.getppid()
    children = pathlib.Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    stats = {int(pid): pathlib.Path(f"/proc/{pid}/stat") for pid in children}
    relays = [pid for pid, stat in stats.items() if "(gpudoctor-relay)" in stat.read_text()]
    relays = relays if "GPUDOCTOR_RECORDER" in os.environ else []
    for pid in relays:
        wait_for(lambda: ") S" in stats[pid].read_text())
        os.kill(pid, signal.SIGSTOP)
        wait_for(lambda: ") T" in stats[pid].read_text())
    yield
    for pid in relays:
        os.kill(pid, signal.SIGCONT)
    wait_for_copy()
def change(fd, mode):
    saved = termios.tcgetattr(fd)
    mode(fd)
    return lambda: termios.tcsetattr(fd, termios.TCSANOW, saved)
"""


class Programs(ProcessTest):
    def start_watched(self, command, **options):
        self.terminal, self.process = self.start_on_terminal(watch(command), **options)
        return self.terminal

    def assert_ends_cleanly(self):
        self.assertEqual(self.process.wait(TIMEOUT), 0)
        self.assertEqual(self.terminal.settings(), self.terminal.initial_settings)

    @unittest.skipUnless(shutil.which("less"), "less is not installed")
    def test_less_quits_on_q_also_after_ctrl_z(self):
        (self.folder / "text").write_text("".join(f"line {i}\n" for i in range(100)))
        terminal, shell = self.shell()
        before = terminal.settings()
        shell.start(watch(["less", "-P", "at the prompt", "text"]))
        terminal.until("at the prompt")
        self.assertFalse(terminal.has(termios.ICANON | termios.ECHO))
        # less overlooks a signal that comes before it waits for a key.
        wait_until(lambda: all(stat_of(pid)[:1] != ["R"] for pid in descendants(os.getpid())))
        terminal.type("\x1a")
        self.assertIn("Stopped", shell.finish())
        self.assertEqual(terminal.settings(), before)
        shell.start("fg")
        terminal.until("at the prompt")
        terminal.type("q")
        shell.finish()
        self.assertEqual(terminal.settings(), before)

    def test_curses_gets_a_key_without_enter(self):
        terminal = self.start_watched(self.python(CURSES))
        terminal.until("ready")
        terminal.type("%")
        self.assertNotIn("%", terminal.until(f"key {ord('%')}"))
        self.assert_ends_cleanly()

    def test_curses_follows_a_resize(self):
        terminal = self.start_watched(self.python(CURSES))
        terminal.until("ready")
        terminal.resize(30, 100)
        terminal.until("size=30x100")
        terminal.type("q")
        self.assert_ends_cleanly()

    def test_the_new_size_is_in_place_by_the_last_sigwinch(self):
        program = """
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
            say("ready")
            while signal.sigwait([signal.SIGWINCH]):
                say("columns", os.get_terminal_size(1).columns)
            """
        terminal = self.start_watched(self.python(program))
        terminal.until("ready")
        for columns in range(100, 140):
            terminal.resize(24, columns)
            terminal.until(f"columns {columns}")

    def test_readline_edits_a_line(self):
        terminal = self.start_watched(self.python("import readline; say('got', input('name? '))"))
        terminal.until("name? ")
        terminal.type("orld\x01w\n")
        terminal.until("got world")
        self.assert_ends_cleanly()

    def test_a_password_is_not_shown(self):
        through_standard_error = """
            before, hidden = termios.tcgetattr(2), termios.tcgetattr(2)
            hidden[3] &= ~termios.ECHO
            termios.tcsetattr(2, termios.TCSADRAIN, hidden)
            say("Password:", fd=2)
            say("length", len(input()))
            termios.tcsetattr(2, termios.TCSADRAIN, before)
            """
        getpass = "import getpass; say('length', len(getpass.getpass()))"
        for program in (getpass, through_standard_error):
            with self.subTest(program):
                terminal = self.start_watched(self.python(program))
                terminal.until("Password:")
                terminal.type("secret\n")
                self.assertNotIn("secret", terminal.until("length 6"))
                self.assert_ends_cleanly()

    def test_settings_apply_when_the_program_prints_nothing(self):
        terminal = self.start_watched(self.python("tty.setcbreak(1); sys.exit(os.read(0, 1)[0])"))
        wait_until(lambda: not terminal.has(termios.ICANON))
        terminal.type("A")
        self.assertEqual(self.process.wait(TIMEOUT), ord("A"))

    def test_a_pager_can_read_keys_from_standard_error(self):
        for source in ("2", "os.open(os.ttyname(2), os.O_RDONLY)"):
            with self.subTest(source):
                program = f"tty.setcbreak(2); say('ready'); say('key', os.read({source}, 1))"
                terminal = self.start_watched(self.python(program), stdin=subprocess.PIPE)
                terminal.until("ready\r\n")
                terminal.type("q")
                self.assertEqual(terminal.until("\r\n"), "key b'q'")

    def test_an_editor_can_make_standard_error_its_input(self):
        program = """
            import select
            os.dup2(2, 0)
            tty.setcbreak(0)
            say("ready")
            select.select([0], [], [])
            say("key", os.read(0, 1))
            """
        terminal = self.start_watched(self.python(program), stdin=subprocess.PIPE)
        terminal.until("ready\r\n")
        terminal.type("q")
        self.assertEqual(terminal.until("\r\n"), "key b'q'")

    def test_a_program_that_gives_the_terminal_to_its_own_group(self):
        program = """
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)
            os.setpgid(0, 0)
            os.tcsetpgrp(0, os.getpid())
            tty.setcbreak(2)
            say("ready")
            say("key", os.read(2, 1))
            """
        terminal = self.start_watched(self.python(program))
        terminal.until("ready\r\n")
        terminal.type("q")
        self.assertEqual(terminal.until("\r\n"), "key b'q'")

    def test_lines_read_from_standard_error_are_echoed_once(self):
        program = "say('ready'); say(os.read(2, 99)); say(os.read(2, 99))"
        terminal = self.start_watched(self.python(program))
        terminal.until("ready\r\n")
        terminal.type("yes\n")
        self.assertEqual(terminal.until("b'yes\\n'\r\n"), "yes\r\n")
        terminal.type("\x04")
        self.assertEqual(terminal.until("\r\n"), "b''")

    def test_keys_that_the_program_never_reads_are_left_for_the_shell(self):
        terminal, shell = self.shell()
        program = "say('ready')\nwhile not os.path.exists('go'): time.sleep(0.01)\nsay('done')"
        shell.start(watch(self.python(program)))
        terminal.until("ready")
        terminal.type("echo typed-$((6 * 7))\n")
        terminal.until("7))")
        (self.folder / "go").touch()
        shell.finish()
        self.assertIn("typed-42", shell.finish())

    def test_the_error_output_is_still_read(self):
        program = "tty.setcbreak(2); say('RuntimeError: CUDA error: out of memory', fd=2); exit(1)"
        terminal = self.start_watched(self.python(program))
        self.assertEqual(self.process.wait(TIMEOUT), 1)
        terminal.until("[out-of-memory]")


class Settings(ProcessTest):
    def outcome(self, command):
        """Return what the terminal shows, and its settings at the end."""
        terminal, process = self.start_on_terminal(command)
        shown = terminal.until("end")
        self.assertEqual(process.wait(TIMEOUT), 0)
        return shown, terminal.settings()

    def assert_as_unwatched(self, source):
        command = self.python(source + "\nos.write(1, b'end')")
        (shown, settings), (plain, plain_settings) = map(self.outcome, (watch(command), command))
        same = len(os.path.commonprefix([shown, plain]))
        self.assertEqual(shown[same:][:200], plain[same:][:200], f"after {same} characters")
        self.assertEqual(settings, plain_settings)

    def test_every_descriptor_has_the_same_settings(self):
        self.assert_as_unwatched("say([termios.tcgetattr(fd) for fd in (0, 1, 2)])")

    def test_settings_that_the_program_leaves_stay(self):
        for fd in (0, 1, 2):
            with self.subTest(fd=fd):
                self.assert_as_unwatched(f"tty.setraw({fd})")

    def test_settings_saved_from_one_descriptor_can_be_restored_to_another(self):
        self.assert_as_unwatched(
            "saved = termios.tcgetattr(1); tty.setraw(0); termios.tcsetattr(0, 0, saved)"
        )

    def test_a_change_through_standard_input_shows_on_the_outputs(self):
        self.assert_as_unwatched(
            "tty.setcbreak(0)\nwhile termios.tcgetattr(1) != termios.tcgetattr(0): time.sleep(0.01)"
        )

    def test_a_pager_starts_right_after_a_line_editor_ends(self):
        steps = """
            end_editor = change(0, tty.setcbreak)
            wait_for_copy()
            with relay_held():
                end_editor()
                end_pager = change(2, tty.setraw)
            assert termios.tcgetattr(0)[3] & (termios.ICANON | termios.ISIG) == 0
            end_pager()
            """
        self.assert_as_unwatched(LATE_RELAY + textwrap.dedent(steps))

    def test_a_line_editor_starts_right_after_a_pager_ends(self):
        steps = """
            end_pager = change(2, tty.setraw)
            wait_for_copy()
            with relay_held():
                end_pager()
                end_editor = change(0, lambda fd: tty.setcbreak(fd) or os.system("stty intr ^B"))
            assert termios.tcgetattr(0)[3] & termios.ICANON == 0
            end_editor()
            """
        self.assert_as_unwatched(LATE_RELAY + textwrap.dedent(steps))

    def test_line_ends_are_exact(self):
        text = r"os.write(1, b'a\nb\r\nc\r\r\n\n' * 3000)"
        for prepare in ("", "tty.setraw(1)\n"):
            with self.subTest(prepare):
                self.assert_as_unwatched(prepare + text)


if __name__ == "__main__":
    unittest.main()
