"""`watch --stall-after`: which rank holds a job up, and at which line."""

import os
import signal
import subprocess
import textwrap
import unittest
from pathlib import Path

from jobs import GPUDOCTOR, HERE
from stuck_jobs import StuckJobTest, alarms_in

MISMATCH = "collective-mismatch"


def loop(body):
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return f"world = join()\nfor step in range(8):\n    odd = rank == 1 and step == 5\n    compute()\n{lines}"


SKIP = loop("if not odd:\n    all_reduce(world)  # here\nbroadcast(world)")


class Mismatches(StuckJobTest):
    def test_a_skipped_collective(self):
        finding = self.assert_stuck(SKIP, 2, MISMATCH, "rank 1 skipped a call to all_reduce", 1)
        calls = [(fact["operation"], fact["sequence"]) for fact in finding["facts"]]
        self.assertEqual(calls, [("broadcast", 11), ("all_reduce", 11)])

    def test_a_skip_that_shows_only_at_the_end(self):
        code = loop("if not odd:\n    all_reduce(world)  # here\nall_reduce(world)")
        finding = self.assert_stuck(code, 3, MISMATCH, "rank 1 skipped", 1)
        self.assertIn("paired with the wrong call", finding["evidence"][0])

    def test_another_collective(self):
        code = loop("if odd:\n    broadcast(world)  # here\nelse:\n    all_reduce(world)")
        self.assert_stuck(code, 2, MISMATCH, "rank 1 called broadcast where rank 0 called", 1)

    def test_another_size_in_rank_0_of_two(self):
        code = loop("all_reduce(world, 7 if rank == 0 and step == 5 else 100)  # here")
        self.assert_stuck(code, 2, MISMATCH, "rank 0 passed 7 float32 elements", 0)

    def test_a_split_communicator(self):
        code = (
            "half = split(join())\nall_reduce(half, 5 if rank == 4 else 9)  # here\ntime.sleep(600)"
        )
        self.assert_stuck(code, 6, MISMATCH, "and ranks 0, 2 passed 9", 4)

    def test_two_groups_in_another_order(self):
        code = """
            groups = join(0), join(1)
            all_reduce(groups[rank == 2])  # here
        """
        self.assert_stuck(code, 3, MISMATCH, "rank 2 and ranks 0-1 wait for each other", 2)

    def test_collectives_that_only_the_stacks_show(self):
        code = """
            import torch.distributed.distributed_c10d as dist
            if rank != 0:
                dist.all_reduce()
            dist.barrier()  # here
        """
        finding = self.assert_stuck(code, 2, MISMATCH, "rank 0 called barrier where rank 1", 0)
        self.assertEqual(finding["confidence"], "likely")

    def test_a_linked_library_and_a_job_that_passes_with_wrong_sizes(self):
        double = Path(os.environ["NCCL_DOUBLE"])
        source = HERE / "linked_rank.c"
        build = ["cc", "-g", source, double, f"-Wl,-rpath,{double.parent}", "-o", self.folder / "a"]
        subprocess.run(build, check=True)
        self.assertEqual(self.watch(["./a"], 3, limit=None, NCCL_DOUBLE_LENIENT="1").wait(), 1)
        [finding] = alarms_in(self.saved_report())
        self.assertEqual((finding["id"], finding["process"]["rank"]), (MISMATCH, 1))
        self.assertIn("/* here */", finding["location"]["source"])
        self.assertIn("as collective 2,", finding["evidence"][0])

    def test_two_ranks_on_one_gpu_without_a_word_from_nccl(self):
        self.watch("join()  # here", 2, limit=None, NCCL_DOUBLE_REFUSES="1").wait()
        [finding] = alarms_in(self.saved_report())
        self.assertEqual(finding["id"], "duplicate-gpu")
        self.assertEqual(finding["location"]["line"], self.line("here"))

    def findings_after_a_slow_start(self, last_words):
        # As torchrun does, it ends rank 0 when rank 1 has failed.
        launcher = 'export WORLD_SIZE=2; RANK=0 "$@" & RANK=1 "$@"; kill $!; wait; exit 1'
        code = f"compute()\ntime.sleep(3 if rank else 600)\nsys.exit({last_words!r})"
        self.watch(["sh", "-c", launcher, "sh", *self.save(code)]).wait()
        return [(each["id"], each["severity"]) for each in self.saved_report()["findings"]]

    def test_a_slow_start_does_not_hide_the_error_that_ends_it(self):
        words = "NCCL WARN Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 1000"
        found = self.findings_after_a_slow_start(words)
        self.assertEqual(found, [("duplicate-gpu", "error"), ("stall", "note")], self.output())

    def test_a_rank_that_gives_up_waiting_leaves_the_stall_an_error(self):
        found = self.findings_after_a_slow_start("no answer from rank 0")
        self.assertEqual(found, [("stall", "error")], self.output())

    def test_one_of_64_ranks_in_one_screen(self):
        code = loop("if rank == 41 and step == 5:\n    time.sleep(600)  # here\nall_reduce(world)")
        finding = self.assert_stuck(code, 64, "stall", "rank 41 sleeps", 41)
        self.assertTrue(any(row.startswith("ranks 0-40, 42-63:") for row in finding["evidence"]))
        self.assertLess(len(self.start(GPUDOCTOR, "explain", "a.rec").stdout.splitlines()), 24)


class LateRanks(StuckJobTest):
    def test_a_blocked_data_loader(self):
        code = """
            from torch.utils.data.dataloader import load

            def dataset(index):
                if rank == 1 and index == 3:
                    os.read(os.pipe()[0], 1)  # here

            world = join()
            for batch in load(dataset, 9):  # loop
                compute()
                all_reduce(world)
        """
        words = "rank 1 waits for a DataLoader's worker, which waits on a pipe"
        finding = self.assert_stuck(code, 2, "stall", words, 1)
        self.assertIn(f"train.py:{self.line('loop')} ", finding["evidence"][0])
        self.assertIn("its last launch was step", finding["evidence"][0])

    def test_a_killed_rank(self):
        code = loop("all_reduce(world)\ncompute()  # here\nif odd:\n    os.kill(os.getpid(), 9)")
        self.assert_stuck(code, 3, "process-killed", "rank 1 was killed or crashed", 1)

    def test_a_rank_that_is_killed_after_a_pause(self):
        body = "time.sleep(2 * (step == 1))\nall_reduce(world)\ncompute()  # here\nif odd:\n    os.kill(os.getpid(), 9)"
        self.assert_stuck(loop(body), 2, "process-killed", "rank 1 was killed or crashed", 1)

    def test_the_killed_rank_is_the_one_whose_pid_the_launcher_prints(self):
        launcher = """RANK=0 WORLD_SIZE=2 "$@" & first=$!; RANK=1 WORLD_SIZE=2 "$@" & wait $!
            kill $first; wait $first; echo "  rank      : 0 (local_rank: 0)
              exitcode  : -9 (pid: $!)" >&2; exit 1"""
        command = self.save(
            loop("all_reduce(world)\ncompute()\nif odd:\n    os.kill(os.getpid(), 9)")
        )
        self.watch(
            ["sh", "-c", f"{{ {launcher}; }} 2>&1 | grep ' : ' >&2; exit 1", "sh", *command],
            limit=None,
        ).wait()
        [finding] = alarms_in(self.saved_report())
        self.assertEqual((finding["id"], finding["process"]["rank"]), ("process-killed", 1))

    def test_a_rank_that_never_joins(self):
        code = "if rank == 1:\n    time.sleep(600)  # here\njoin()"
        self.assert_stuck(code, 3, "stall", "rank 1 sleeps", 1)

    def test_a_stopped_rank_stays_stopped(self):
        code = loop(
            "if odd:\n    cuda.cuCtxSynchronize()\n    os.kill(os.getpid(), 19)  # here\nall_reduce(world)"
        )
        self.watch(code, 2)
        [finding] = self.await_finding("rank 1 is stopped")
        self.assertEqual(finding["location"]["line"], self.line("here"))
        self.assertIn("State:\tT", Path(f"/proc/{finding['process']['pid']}/status").read_text())

    def test_a_rank_that_raises_is_not_said_to_skip(self):
        self.watch(loop("if odd:\n    raise ValueError\nall_reduce(world)"), 2)
        [finding] = self.await_finding("rank 1")
        self.assertEqual((finding["id"], finding["process"]["rank"]), ("stall", 1))


class OneProgram(StuckJobTest):
    def test_a_lock_and_the_thread_that_holds_it(self):
        code = """
            import socket, threading
            lock, pair = threading.Lock(), socket.socketpair()

            def fetch():
                with lock:
                    pair[0].recv(1)  # holder

            threading.Thread(target=fetch).start()
            time.sleep(0.3)
            lock.acquire()  # here
        """
        finding = self.assert_stuck(code, 0, "stall", "the program waits for a lock")
        self.assertIn(
            f"waits on a socket, at train.py:{self.line('holder')} ", finding["evidence"][1]
        )

    def test_a_file(self):
        code = "os.mkfifo('data')\nopen('data')  # here"
        self.assert_stuck(code, 0, "stall", "waits to open data")

    def test_a_pool_whose_only_gpu_process_was_killed(self):
        (self.folder / "pool.py").write_text(
            "import multiprocessing\n"
            "with multiprocessing.Pool(1) as pool: pool.map(__import__, ['train'])\n"
        )
        self.save("compute()  # here\nos.kill(os.getpid(), 9)")
        self.watch([self.python, "-B", "pool.py"])
        [finding] = self.await_finding("waits for a child process")
        self.assertEqual(finding["location"]["line"], 2)
        self.assertRegex(str(finding["evidence"]), f"was killed.*train.py:{self.line('here')} ")

    def test_a_hang_after_a_checkpoint_is_reported_again(self):
        self.watch("from torch.serialization import save\nsave(4)\nos.read(os.pipe()[0], 1)")
        self.assertEqual(self.await_finding("checkpoint")[0]["severity"], "warning")
        self.assertEqual(self.await_finding("waits on a pipe")[0]["severity"], "error")

    def test_a_core_dump_that_never_ends_is_a_fault_and_no_hang(self):
        code = "work(60000)\nprint('Starting GPU coredump generation, set', file=sys.stderr)\ntime.sleep(1)\nos._exit(9)"
        self.start(GPUDOCTOR, "watch", "--core-dump", "--report=r.json", "--", *self.save(code))
        [finding] = alarms_in(self.saved_report())
        self.assertEqual((finding["id"], finding["kernel"]), ("launch-failure", "sleep"))

    def test_a_busy_loop_is_a_warning_while_it_runs(self):
        finding = self.assert_stuck("while True: pass  # here", 0, "stall", "computes on the host")
        self.assertEqual(finding["severity"], "warning")


class HealthyJobs(StuckJobTest):
    def assert_at_most_a_note(self, job, code=0):
        self.assertEqual(job.wait(), code, self.output())
        report = self.saved_report()
        self.assertEqual(alarms_in(report), [])
        return report["findings"]

    def test_a_pause_that_ends_is_a_note(self):
        job = self.watch(loop("if odd:\n    time.sleep(3)  # here\nall_reduce(world)"), 2)
        [note] = self.assert_at_most_a_note(job)
        self.assertEqual((note["id"], note["location"]["line"]), ("stall", self.line("here")))

    def test_a_long_last_step_on_the_host(self):
        self.assert_at_most_a_note(self.watch("compute()\ntime.sleep(2)"))
        self.assert_at_most_a_note(self.watch("compute()\ntime.sleep(2)\nexit(4)"), 4)

    def test_a_pause_is_not_blamed_for_a_later_failure(self):
        job = self.watch("compute()\ntime.sleep(2)\ncompute()\nos._exit(4)")
        self.assertEqual(self.assert_at_most_a_note(job, 4), [])

    def test_one_rank_works_while_the_others_wait(self):
        code = "world = join()\nfor _ in range(0 if rank else 80):\n    compute()\n    time.sleep(0.05)\nall_reduce(world)"
        self.assertEqual(self.assert_at_most_a_note(self.watch(code, 2, limit="3s")), [])

    def test_the_same_call_from_other_lines_and_more_calls_than_are_kept(self):
        code = """
            world = join()
            for step in range(1500):
                if rank == 0:
                    broadcast(world, step)
                else:
                    broadcast(world, step)
        """
        self.assertEqual(self.assert_at_most_a_note(self.watch(code, 2, limit="60s")), [])

    def assert_only_a_checkpoint(self, code, ranks, saver):
        imports = "from torch.serialization import save\nfrom torch.distributed.distributed_c10d import recv\n"
        job = self.watch(imports + textwrap.dedent(code), ranks)
        [finding] = self.await_finding(f"rank {saver} is saving")
        self.assertEqual((finding["id"], finding["severity"]), ("stall", "warning"))
        self.assert_at_most_a_note(job)

    def test_a_pipeline_behind_a_checkpoint(self):
        code = """
            import ctypes
            pair = ctypes.c_void_p()
            if rank > 0:
                nccl.ncclCommInitRank(ctypes.byref(pair), 2, UniqueId((1,)), rank - 1)
            if rank < 2:
                (save, recv)[rank](5)
            if rank > 0:
                all_reduce(pair)
            compute()
        """
        self.assert_only_a_checkpoint(code, 3, 0)

    def test_a_helper_that_was_ended_earlier_is_not_a_dead_rank(self):
        code = """
            import subprocess
            world = join()
            if rank == 1:
                helper = "from nvidia.rank import *; compute(); os.kill(os.getpid(), 9)"
                subprocess.run([sys.executable, "-B", "-c", helper], cwd=sys.path[0])
            all_reduce(world)
            save(5 * (rank == 0))
            all_reduce(world)
        """
        self.assert_only_a_checkpoint(code, 2, 0)

    def test_training_in_a_thread(self):
        code = """
            import threading
            world = join()
            thread = threading.Thread(target=lambda: (save(5 * rank), all_reduce(world)))
            thread.start()
            thread.join()
        """
        self.assert_only_a_checkpoint(code, 2, 1)

    def test_calls_that_pair_up_are_no_mismatch(self):
        for first, second in ("send", "recv"), ("barrier", "barrier"):
            imports = "import torch.distributed.distributed_c10d as dist\n"
            job = self.watch(
                f"{imports}if rank:\n    dist.{first}(3)\nelse:\n    dist.{second}(3)", 2
            )
            self.assert_at_most_a_note(job)
            self.assertNotIn(MISMATCH, self.output())

    def test_two_communicators_with_one_id(self):
        code = "all_reduce(join(), 10)\nall_reduce(join(), 20)"
        job = self.watch(code, 2, limit=None, NCCL_DOUBLE_LENIENT="1")
        self.assertEqual(self.assert_at_most_a_note(job), [])

    def test_reading_the_stacks_interrupts_no_call(self):
        code = """
            import ctypes, select, socket, struct, threading
            libc, poller, pair = ctypes.CDLL(None), select.epoll(), socket.socketpair()
            pair[0].setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 9, 0))
            room, results = ctypes.create_string_buffer(64), []
            calls = (
                lambda: results.append(libc.epoll_wait(poller.fileno(), room, 1, 3000)),
                lambda: results.append(libc.read(pair[0].fileno(), room, 1) - 1),
                lambda: results.append(libc.sleep(3)),
            )
            threads = [threading.Thread(target=call) for call in calls]
            [thread.start() for thread in threads]
            time.sleep(3)
            pair[1].send(b"x")
            [thread.join() for thread in threads]
            exit(results != [0, 0, 0])
        """
        self.assertEqual(len(self.assert_at_most_a_note(self.watch(code))), 1)


class SeparateRecordings(StuckJobTest):
    def watch_each(self, code, count):
        watch = GPUDOCTOR, "watch", "--stall-after=1s", "--record=%r.rec", "--"
        return self.spawn(*self.ranks(count), *watch, *self.save(code))

    def explain_until(self, words, *names):
        def found():
            if not all((self.folder / name).exists() for name in names):
                return None
            status, report = self.report("explain", *names)
            alarms = alarms_in(report)
            return (status, report) if alarms and words in alarms[0]["summary"] else None

        return self.wait_until(found)

    def test_the_recordings_of_a_running_job(self):
        self.watch_each(SKIP, 3)
        status, report = self.explain_until("rank 1 skipped", "0.rec", "1.rec", "2.rec")
        self.assertEqual((status, len(alarms_in(report))), (1, 1))

    def test_a_missing_or_cut_recording_is_where_to_look(self):
        job = self.watch_each(loop("if odd:\n    time.sleep(600)\nall_reduce(world)"), 3)
        self.explain_until("rank 1 sleeps", "0.rec", "1.rec", "2.rec")
        _, report = self.explain_until("ranks 0, 2 wait for ranks that are not", "0.rec", "2.rec")
        self.assertIn("unseen: ranks 1", report["findings"][0]["evidence"])
        self.stop(job, signal.SIGKILL)
        whole = (self.folder / "1.rec").read_text()
        (self.folder / "1.rec").write_text(whole[: len(whole) // 2])
        _, report = self.explain_until("not recorded", "0.rec", "1.rec", "2.rec")
        self.assertIn("1.rec: the recording is cut short", " ".join(report["caveats"]))


if __name__ == "__main__":
    unittest.main()
