"""A watched program's output behaves as it does unwatched, and gpudoctor still reads it."""

import errno
import json
import os
import signal
import unittest

from harness import TIMEOUT, ProcessTest, Text, wait_until, watch

ERROR = "RuntimeError: CUDA error: an illegal memory access was encountered"
TRY_TO_WRITE = """
try:
    while True:
        os.write(2, b"x" * 100)
except OSError as error:
    os._exit(error.errno)
"""


class OutputTest(ProcessTest):
    def setUp(self):
        super().setUp()
        self.log = self.folder / "log"

    def redirected(self, command, redirection):
        return ["sh", "-c", f'exec "$@" {redirection}', "sh", *command]

    def reporting(self, source, *options):
        return watch(self.python(source), "--report", "report.json", *options)

    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    def causes(self):
        return [finding["id"] for finding in self.report()["findings"]]


class WriteErrors(OutputTest):
    def test_the_program_gets_the_error(self):
        command = self.python("try: os.write(2, b'a')\nexcept OSError as e: os._exit(e.errno)")
        for redirection in ("2>/dev/full", ">/dev/full 2>&1", "2</dev/null", "2>&-"):
            with self.subTest(redirection):
                plain = self.run_to_end(self.redirected(command, redirection))[0]
                self.assertNotEqual(plain, 0)
                watched = self.run_to_end(self.redirected(watch(command), redirection))[0]
                self.assertEqual(watched, plain)

    def test_the_program_learns_that_its_file_cannot_grow(self):
        """A size limit stands in for a full disk. The program sets it, so only it is limited."""
        limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
        program = limit + TRY_TO_WRITE.replace("while True", "for _ in range(20)")
        status = self.run_to_end(self.redirected(watch(self.python(program)), "2>log"))[0]
        self.assertEqual(status, errno.EFBIG)

    def test_a_pipe_breaks_before_the_next_write(self):
        program = """
            import select
            say("ready")
            broken = select.poll()
            broken.register(2, 0)
            broken.poll()
            try:
                os.write(2, b"a")
            except BrokenPipeError:
                os._exit(17)
            """
        process = self.start(watch(self.python(program)))
        Text(process.stdout.fileno()).until("ready")
        process.stderr.close()
        self.assertEqual(process.wait(TIMEOUT), 17)

    def test_writes_fail_after_the_terminal_hangs_up(self):
        ignore = "signal.signal(signal.SIGHUP, signal.SIG_IGN); say('ready')"
        terminal, process = self.start_on_terminal(watch(self.python(ignore + TRY_TO_WRITE)))
        terminal.until("ready")
        terminal.hang_up()
        self.assertEqual(process.wait(TIMEOUT), errno.EIO)


class RegularFile(OutputTest):
    def test_it_is_the_programs_own_file(self):
        command = self.python("""
            import fcntl, stat
            say("first line")
            os.fsync(1)
            os.fdatasync(2)
            status = os.fstat(2)
            say(stat.S_ISREG(status.st_mode), status.st_size, os.lseek(2, 0, os.SEEK_CUR), fd=2)
            say(fcntl.fcntl(1, fcntl.F_GETFL), os.path.samefile("/dev/stdout", "log"))
            os.lseek(1, 0, os.SEEK_SET)
            os.write(1, b"FIRST")
            os.lseek(1, 0, os.SEEK_END)
            """)
        for redirection in (">log 2>&1", ">>log 2>&1", ">>log 2>>log"):
            with self.subTest(redirection):
                logs = []
                for each in (command, watch(command)):
                    self.log.write_text("earlier\n")
                    self.assertEqual(self.run_to_end(self.redirected(each, redirection))[0], 0)
                    logs.append(self.log.read_text())
                self.assertEqual(logs[1][: len(logs[0])], logs[0])

    def test_the_program_keeps_its_place_among_other_writers(self):
        command = self.python("""
            other = os.open("log", os.O_WRONLY | os.O_APPEND)
            for line in range(400):
                say(line, fd=(2, other)[line % 2])
            """)
        self.run_to_end(self.redirected(watch(command), "2>>log"))
        self.assertEqual(self.log.read_text().split()[:400], [str(line) for line in range(400)])

    def test_errors_in_it_are_read(self):
        for redirection in ("2>log", ">log 2>&1", "2>>log", "2<>log"):
            with self.subTest(redirection):
                self.log.write_text("earlier\n" * 100)
                command = self.reporting(f"say('a' * 99999, fd=2); say({ERROR!r}, fd=2)")
                self.run_to_end(self.redirected(command, redirection))
                self.assertEqual(self.causes(), ["illegal-address"])

    def test_errors_of_an_earlier_run_are_not_read(self):
        for redirection in ("2>>log", "2<>log"):
            with self.subTest(redirection):
                self.log.write_text(f"an earlier run\n{ERROR}\n")
                command = self.reporting("say('fine', fd=2)")
                self.run_to_end(self.redirected(command, redirection))
                self.assertEqual(self.causes(), [])

    def test_errors_after_a_truncation_are_read(self):
        for redirection in ("2>>log", "2<>log"):
            with self.subTest(redirection):
                self.log.write_text("earlier\n" * 100)
                command = self.reporting(f"os.ftruncate(2, 0); say({ERROR!r}, fd=2)")
                self.run_to_end(self.redirected(command, redirection))
                self.assertEqual(self.causes(), ["illegal-address"])

    def test_a_hole_is_not_read(self):
        command = self.reporting(f"os.lseek(2, 1 << 39, 0); say('\\n' + {ERROR!r}, fd=2)")
        self.run_to_end(self.redirected(command, "2>log"))
        self.assertEqual(self.causes(), ["illegal-address"])


class SharedFile(OutputTest):
    def run_beside_a_failing_job(self, status):
        program = f"""
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            say("ready")
            sys.stdin.read()
            sys.exit({status})
            """
        recording = self.folder / "recording"
        command = self.reporting(program, "--record", recording)
        process = self.start(self.redirected(command, "2>>log"))
        Text(process.stdout.fileno()).until("ready")
        self.start(self.redirected(["sh", "-c", f"echo '{ERROR}' >&2; exec cat"], "2>>log"))

        def has_noticed():
            """SIGTERM makes gpudoctor save what it knows."""
            os.killpg(process.pid, signal.SIGTERM)
            return recording.exists() and "Another process" in recording.read_text()

        wait_until(has_noticed)
        process.communicate(timeout=TIMEOUT)
        return process.returncode

    def test_another_jobs_error_is_not_blamed_on_a_healthy_program(self):
        self.assertEqual(self.run_beside_a_failing_job(0), 0)
        self.assertEqual(self.causes(), [])
        self.assertIn("were ignored", " ".join(self.report()["caveats"]))

    def test_the_report_of_a_failed_program_says_that_the_file_is_shared(self):
        self.assertEqual(self.run_beside_a_failing_job(5), 5)
        self.assertIn("may be from that process", " ".join(self.report()["caveats"]))

    def test_a_parent_a_child_and_a_reader_do_not_count_as_other_writers(self):
        self.log.touch()
        self.start(self.redirected(["cat"], "3<log"))
        program = f"os.system('''echo {ERROR} >&2; sleep 0.5''')"
        with self.log.open("a") as log:
            self.run_to_end(self.reporting(program), stderr=log)
        self.assertEqual(self.causes(), ["illegal-address"])
        self.assertNotIn("Another process", json.dumps(self.report()))


if __name__ == "__main__":
    unittest.main()
