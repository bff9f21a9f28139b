"""`init`, and the files that it and `run` can compile with the real NVRTC and nvcc."""

import shutil
import unittest

import jsonschema
from harness import NO_GPU, SCENARIO_SCHEMA, CommandTest, one_kernel, without_comments

PROGRAM = """#include <iostream>
#include <vector>
#include "helpers.h"
namespace {
template <class T> __global__ void write(T* data, index_type n) { data[n - 1] = 1; }
}
int main() {
  std::vector<float> values(100);
  write<<<1, 32>>>(values.data(), 100);
  std::cout << describe(values.size());
}
"""
HELPERS = """#include <string>
using index_type = int;
inline std::string describe(size_t size) { return std::to_string(size); }
"""
HOPPER = '__global__ void heavy() { asm volatile("wgmma.fence.sync.aligned;"); }'
AMPERE = "__global__ void sum(unsigned* x) { *x = __reduce_add_sync(~0U, *x); }"
X, Y, Z = (f"(blockIdx.{a} * blockDim.{a} + threadIdx.{a})" for a in "xyz")

needs_nvcc = unittest.skipUnless(shutil.which("nvcc"), "nvcc is not on PATH")


class InitTest(CommandTest):
    def init(self, source, *arguments, **settings):
        """Returns the kernel of the file that `init` writes."""
        (self.folder / "k.cu").write_text(source)
        done = self.gpudoctor("init", "k.cu", "--force", *arguments, **settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.output = done.stdout
        written = without_comments((self.folder / "k.json").read_text())
        jsonschema.validate(written, SCENARIO_SCHEMA)
        return written["kernel"]

    def assert_runs(self):
        status, report = self.report("run", "k.json")
        self.assertEqual((status, report["findings"]), (0, []))


class Files(InitTest):
    def test_init_with_templates_typedefs_and_vectors(self):
        source = "typedef float real;\ntemplate <class T, int N> __global__ void mix"
        (self.folder / "mix.cu").write_text(source + "(T* a, const uint3* b, real c) {}")
        self.gpudoctor("init", "mix.cu")
        self.assertIn('"type": "uint32", "count": "3 * n"', (self.folder / "mix.json").read_text())
        self.assertEqual(self.report("run", "mix.json")[0], 0)

    def test_init_says_that_a_table_of_pointers_needs_host_code(self):
        (self.folder / "rows.cu").write_text("__global__ void rows(float** table) {}")
        self.gpudoctor("init", "rows.cu")
        self.assertIn("table of pointers", (self.folder / "rows.json").read_text())

    def test_init_writes_a_file_that_runs_and_keeps_an_existing_one(self):
        self.assert_refused(["init", "kernels.cu"], "write; read")
        self.assertEqual(self.gpudoctor("init", "kernels.cu", "--kernel", "read").returncode, 0)
        written = (self.folder / "kernels.json").read_text()
        jsonschema.validate(without_comments(written), SCENARIO_SCHEMA)
        self.assertEqual(self.report("run", "kernels.json")[0], 0)
        self.assert_refused(["init", "kernels.cu", "--kernel", "write"], "exists")
        self.assertEqual((self.folder / "kernels.json").read_text(), written)

    def test_init_says_what_is_left_to_fill_in(self):
        self.init("struct Size { int w, h; }; __global__ void area(Size size) {}")
        self.assertRegex(self.output, "does not run yet.*a struct needs a command")


class Compiling(InitTest):
    @needs_nvcc
    def test_a_whole_program_runs_its_kernel(self):
        (self.folder / "helpers.h").write_text(HELPERS)
        self.assertEqual(self.init(PROGRAM)["arguments"][1], {"name": "n", "value": "n"})
        self.assert_runs()
        arguments = [{"name": "data", "count": 100}, {"name": "n", "value": 103}]
        finding = self.first_finding(one_kernel(arguments, "write<float>", source="k.cu"))
        self.assertIn("3 elements past the end of 'data'", finding["summary"])
        self.assertEqual(finding["location"], {"file": "k.cu", "line": 5})

    @needs_nvcc
    def test_a_mistake_is_refused_with_its_own_line(self):
        (self.folder / "k.cu").write_text("#include <vector>\n__global__ void f() { typo = 1; }")
        self.assert_refused(["init", "k.cu"], "k.cu(2)", "typo")
        self.assertFalse((self.folder / "k.json").exists())
        file = self.save(one_kernel([], "f", source="k.cu"))
        self.assert_refused(["run", file], "k.cu(2)", "typo")

    @needs_nvcc
    def test_a_missing_host_compiler_is_named(self):
        (self.folder / "k.cu").write_text("#include <vector>\n__global__ void f() {}")
        self.assert_refused(["init", "k.cu"], "nvcc failed", "absent", NVCC_CCBIN="absent")

    @needs_nvcc
    def test_variables_that_host_code_would_set_are_named(self):
        self.init(
            "__constant__ int size; __global__ void f() {}\n"
            "void set(int n) { cudaMemcpyToSymbol(size, &n, sizeof n); }"
        )
        self.assertIn("host code is not run", self.gpudoctor("run", "k.json").stdout)

    def test_options_reach_the_compiler_and_the_file(self):
        (self.folder / "include").mkdir()
        (self.folder / "include/real.h").write_text("using real = double;")
        source = "#include <real.h>\n__global__ void f(real* x) { int a[] = LIST; *x = a[1]; }"
        (self.folder / "k.cu").write_text(source)
        self.assert_refused(["init", "k.cu"], "real.h", "-D or -I")
        self.init(source, "-Iinclude", "-DLIST={1}", "--option=-std=c++20")
        self.assert_runs()
        (self.folder / "sub").mkdir()
        self.gpudoctor("init", "k.cu", "-I", "include", "-D", "LIST={1}", "-o", "sub/k.json")
        self.assertEqual(self.report("run", "sub/k.json")[0], 0)

    def test_a_kernel_from_a_macro_and_a_templates_own_arguments(self):
        self.init("#define MAKE(name) __global__ void name(float*) {}\nMAKE(f)", "--kernel=f")
        self.assert_runs()
        source = 'template <int N> __global__ void f() { static_assert(N == 32, ""); }'
        self.assertEqual(self.init(source, "--kernel=f<32>")["name"], "f<32>")
        self.assert_refused(["init", "k.cu", "--force"], "--kernel 'f<1>'")

    def test_instructions_of_one_architecture(self):
        self.init(HOPPER)
        self.assert_runs()

    def test_without_a_gpu_a_newer_instruction_is_no_mistake(self):
        self.init(AMPERE, **NO_GPU)
        self.assertEqual(self.gpudoctor("run", "k.json", **NO_GPU).returncode, 3)


class Guesses(InitTest):
    def test_the_grid_fits_the_kernel(self):
        def blocks(*sides):
            return [f"ceil(n / {side})" for side in sides]

        tiled = "(blockIdx.y * 32 + threadIdx.y) * n + blockIdx.x * 32 + threadIdx.x"
        for index, grid, block, count in (
            (X, "ceil(n / 256)", 256, "n"),
            (f"{Y} * n + {X}", blocks(16, 16), [16, 16], "n * n"),
            (f"({Z} * n + {Y}) * n + {X}", blocks(8, 8, 8), [8, 8, 8], "n * n * n"),
            (f"blockIdx.y * n + {X}", [*blocks(256), "n"], [256, 1], "n * n"),
            (tiled, blocks(32, 32), [32, 32], "n * n"),
        ):
            with self.subTest(index):
                kernel = self.init(
                    f"#define INDEX {index}\n__global__ void f(float* x, int n) {{ x[INDEX] = 1; }}\n"
                    "__global__ void other(int* x) { *x = blockIdx.z; }",
                    "--kernel=f",
                )
                found = (kernel["grid"], kernel["block"], kernel["arguments"][0]["count"])
                self.assertEqual(found, (grid, block, count))

    def test_launch_bounds_and_dynamic_shared_memory(self):
        kernel = self.init(
            "extern __shared__ float tile[];\n"
            "__global__ void __launch_bounds__(64) f(float* x) { x[threadIdx.x] = tile[3]; }"
        )
        self.assertEqual((kernel["block"], kernel["shared_bytes"]), (64, 1024))

    def test_a_finding_says_that_the_launch_is_a_guess(self):
        kernel = self.init("__global__ void write(float* data, int n) {}")
        kernel["arguments"][1]["value"] = "2 * n"
        scenario = {"version": 1, "parameters": {"n": 100}, "kernel": kernel}
        finding = self.first_finding(scenario, "--record", "k.rec")
        self.assertEqual((finding["id"], finding["confidence"]), ("out-of-bounds", "possible"))
        self.assertIn("are guesses", finding["summary"])
        self.assertIn('delete its line "guessed"', finding["fix"])
        self.assertEqual(self.report("explain", "k.rec")[1]["findings"], [finding])
        del kernel["guessed"]
        self.assertEqual(self.first_finding(scenario)["confidence"], "confirmed")


if __name__ == "__main__":
    unittest.main()
