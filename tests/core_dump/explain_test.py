"""`explain` on core dumps."""

import gzip
import struct
import unittest

from dump_test_case import DumpTest, exception_in
from dumps import MISALIGNED, OUT_OF_RANGE, SOURCE, Kernel, architectures, dump_of, line_of


class Reading(DumpTest):
    def test_each_access_has_its_memory_and_line_on_each_architecture(self):
        expected = {
            "stage": {
                ("global", "read", 8, line_of("load")),
                ("shared", "write", 8, line_of("to tile")),
                ("shared", "read", 8, line_of("from tile")),
                ("global", "write", 1, line_of("flag")),
            },
            "tally": {("global", "read", 16, line_of("keys")), ("global", "atomic", 0, line_of("add"))},
        }
        for architecture in architectures():
            for name, accesses in expected.items():
                with self.subTest(architecture=architecture, kernel=name):
                    self.assertEqual(set(self.accesses_in(Kernel(name, architecture))), accesses)

    def test_inlined_callers_block_and_threads(self):
        kernel = Kernel("blur")
        data = dump_of(kernel, self.address_of(kernel, "global", "write"))
        status, report = self.report("explain", self.save_dump(data))
        [finding] = report["findings"]
        self.assertEqual((status, finding["id"]), (1, "illegal-address"))
        self.assertEqual(finding["kernel"], "blur(float*, int)")
        self.assertEqual(finding["location"]["file"], str(SOURCE))
        self.assertEqual(finding["location"]["line"], line_of("store"))
        fact = exception_in(finding)
        self.assertEqual(
            [(frame["function"].split("(")[0], frame["line"]) for frame in fact["stack"]],
            [("put", line_of("store")), ("put_row", line_of("row")), ("blur", line_of("call"))],
        )
        self.assertEqual((fact["block"], fact["threads"]), ([2, 1, 0], [[32, 0, 0], [33, 0, 0]]))

    def test_a_warp_that_has_exited_leaves_the_line_and_no_block(self):
        kernel = Kernel("blur")
        finding = self.explain(dump_of(kernel, self.address_of(kernel, "global", "write"), exited=True))
        self.assertEqual(finding["location"]["line"], line_of("store"))
        self.assertNotIn("block", exception_in(finding))

    def test_registers_single_out_the_thread(self):
        kernel = Kernel("blur")
        pc = self.address_of(kernel, "global", "write")
        null = self.explain(dump_of(kernel, pc, addresses=[0x7F00_0000_0000, 0x84]))
        self.assertIn("through a null pointer", null["summary"])
        self.assertEqual(exception_in(null)["threads"], [[33, 0, 0]])
        odd = self.explain(dump_of(kernel, pc, MISALIGNED, addresses=[1 << 40 | 2, 1 << 40]))
        self.assertEqual((odd["id"], odd["locations"][0]["thread"]), ("misaligned-address", [32, 0, 0]))

    def test_without_a_line_table_it_gives_the_offset_and_the_flag(self):
        kernel = Kernel("blur", line_table=False)
        finding = self.explain(dump_of(kernel, kernel.addresses[3]))
        self.assertNotIn("location", finding)
        self.assertRegex(str(finding["evidence"]), "offset 0x30 of blur.*-lineinfo")

    def test_shared_memory_has_its_declared_size(self):
        for architecture in architectures():
            kernel = Kernel("stage", architecture)
            pc = self.address_of(kernel, "shared", "write")
            finding = self.explain(dump_of(kernel, pc, OUT_OF_RANGE))
            self.assertIn("outside its shared memory", finding["summary"])
            self.assertIn("declares 800 bytes", str(finding["evidence"]))

    def test_only_a_kernel_that_calls_malloc_gets_the_heap(self):
        for name, uses_heap in ("allocate", True), ("blur", False):
            kernel = Kernel(name)
            fix = self.explain(dump_of(kernel, kernel.addresses[1]))["fix"]
            self.assertEqual("cudaLimitMallocHeapSize" in fix, uses_heap)

    def test_saving_registers_in_a_call_overflows_the_stack(self):
        kernel = Kernel("recurse")
        pc = self.address_of(kernel, "local", "write")
        finding = self.explain(dump_of(kernel, pc, OUT_OF_RANGE))
        self.assertEqual((finding["id"], finding["kernel"]), ("stack-overflow", "recurse(int*)"))


class BadInput(DumpTest):
    def setUp(self):
        super().setUp()
        self.kernel = Kernel("blur")
        self.pc = self.kernel.addresses[2]
        self.whole = dump_of(self.kernel, self.pc)

    def test_a_dump_that_is_cut_short(self):
        for length in 20, 64, len(self.whole) // 2, len(self.whole) - 1:
            self.assert_refused(["explain", self.save_dump(self.whole[:length])], "is cut short")

    def test_a_damaged_dump_leaves_the_log_beside_it(self):
        (self.folder / "job.log").write_text("CUDA error: an illegal memory access was encountered\n")
        _, report = self.report("explain", "job.log", self.save_dump(self.whole[:999]))
        self.assertEqual(report["findings"][0]["id"], "illegal-address")
        self.assertIn("is cut short", str(report))

    def test_a_dump_and_the_log_of_its_crash_are_one_finding(self):
        (self.folder / "job.log").write_text("CUDA error: an illegal memory access was encountered\n")
        inputs = ["job.log", self.save_dump(self.whole)]
        for order in inputs, reversed(inputs):
            [finding] = self.report("explain", *order)[1]["findings"]
            self.assertIn("blur", finding["kernel"])

    def test_a_compressed_dump(self):
        self.assert_refused(["explain", self.save_dump(gzip.compress(self.whole))], "gunzip")

    def test_a_dump_with_no_exception_says_what_ran_and_its_driver(self):
        name = self.save_dump(dump_of(self.kernel, self.pc, 0, exited=True))
        self.assert_refused(["explain", name], "no exception", "driver 999.1", "blur was running")

    def test_an_exception_of_a_later_driver(self):
        finding = self.explain(dump_of(self.kernel, self.pc, 77))
        self.assertEqual((finding["id"], finding["kernel"]), ("launch-failure", "blur(float*, int)"))
        self.assertIn("77, which this gpudoctor does not know", exception_in(finding)["name"])

    def test_a_huge_dump_is_read_only_where_it_matters(self):
        [table] = struct.unpack_from("<Q", self.whole, 0x28)
        with open(self.save_dump(self.whole[:table]), "r+b") as dump:
            dump.seek(100 << 30)
            dump.write(self.whole[table:])
            dump.seek(0x28)
            dump.write(struct.pack("<Q", 100 << 30))
        self.assertEqual(self.report("explain", "given.nvcudmp")[0], 1)


if __name__ == "__main__":
    unittest.main()
