"""Users' scenario files on a real GPU. GPUDOCTOR names the executable. Exits 77 without a GPU."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from commands_test import GPUDOCTOR, gpudoctor, main, variants

ROOT = Path(__file__).resolve().parents[2]
KERNELS = """#include <cuda_fp16.h>
extern "C" __global__ void add(const float* x, const float* y, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + y[i];
}
__global__ void accumulate(double* sums) { sums[threadIdx.x] += 1; }
template <class T> __global__ void halve(T* values) { values[threadIdx.x] *= T(0.5F); }
__global__ void wait(volatile int* flag) {
  const long long end = clock64() + 15'000'000'000;
  while (*flag == 0 && clock64() < end) {}
}
__global__ void total(const float* x, float* sums) {
  float sum = 0;
  for (int k = 0; k < 4096; ++k) sum += x[k];
  sums[threadIdx.x] = sum;
}
"""
PROGRAM = """#include <vector>
constexpr int tile = 32;
static __global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int first = 0; first < k; first += tile) {
    left[y][x] = a[row * k + first + x];
    right[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int i = 0; i < tile; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}
int main() { std::vector<float> host(9); }
"""


class ScenarioFiles(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "k.cu").write_text(KERNELS)

    def causes(self, name, arguments, options="", **more):
        kernel = {"source": "k.cu", "name": name, "grid": 1, "block": 32, "arguments": arguments}
        (self.folder / "k.json").write_text(json.dumps({"version": 1, "kernel": kernel | more}))
        status, report = gpudoctor(f"run {self.folder}/k.json {options}")
        self.assertIn(status, (0, 1))
        return [(finding["id"], finding["summary"]) for finding in report["findings"]]

    def add(self, y_count=1001, options="", **more):
        arguments = [
            {"name": "x", "type": "float32", "count": 1001, "fill": "i"},
            {"name": "y", "type": "float32", "count": y_count, "fill": 2},
            {"name": "out", "type": "float32", "count": 1001, "check": "i + 2"},
            {"name": "n", "type": "int32", "value": 1001},
        ]
        return self.causes("add", arguments, options, **({"grid": 32} | more))

    def test_the_sparse_product_is_diagnosed_as_the_built_in_is(self):
        mine = variants(gpudoctor(f"run {ROOT}/docs/examples/replicas.json")[1])
        built_in = gpudoctor("run replica-spmv --variant as-reported")[1]
        ids = [finding["id"] for finding in mine["replicas", "as-reported"]["findings"]]
        self.assertEqual(ids, [finding["id"] for finding in built_in["findings"]])
        self.assertEqual(ids[0], "serial-kernel")
        summary = mine["replicas", "short-input"]["findings"][0]["summary"]
        self.assertIn("124 elements past the end of 'input'", summary)

    def test_a_read_of_one_element_too_many(self):
        self.assertEqual(self.add(), [])
        self.assertEqual(
            self.add(998), [("out-of-bounds", "add ran 3 elements past the end of 'y'")]
        )

    def test_a_grid_that_only_an_old_card_refuses(self):
        self.assertEqual(self.add(grid=70000), [])
        self.assertEqual(self.add(options="--as geforce-9800-gt", grid=70000)[0][0], "grid-limit")
        report = gpudoctor("run grid-overflow --variant as-reported --as geforce-9800-gt")[1]
        self.assertEqual([finding["id"] for finding in report["findings"]], ["precision-loss"])
        self.assertIn("within 65535 x 65535,", " ".join(report["findings"][0]["evidence"]))

    def test_ptx_and_cubin(self):
        nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
        if nvcc is None:
            self.skipTest("no nvcc")
        for kind in ("ptx", "cubin"):
            subprocess.run([nvcc, f"-{kind}", "-arch=native", "k.cu"], cwd=self.folder, check=True)
            self.assertEqual(self.add(source=f"k.{kind}"), [])

    def test_a_template_over_halves(self):
        values = {"name": "values", "count": 32, "fill": "i", "check": "i / 2"}
        self.assertEqual(self.causes("halve<__half>", [values]), [])

    def test_a_sum_that_never_started_from_zero_is_wrong(self):
        sums = {"name": "sums", "count": 32, "check": 1}
        self.assertEqual(self.causes("accumulate", [sums])[0][0], "wrong-result")

    def test_a_kernel_is_stopped_at_its_deadline(self):
        flag = {"name": "flag", "count": 4, "fill": 0}
        self.assertEqual(self.causes("wait", [flag], "--deadline 3s")[0][0], "hang")

    def test_init_gives_a_file_that_runs(self):
        subprocess.run([GPUDOCTOR, "init", "k.cu", "--kernel", "add"], cwd=self.folder, check=True)
        self.assertEqual(gpudoctor(f"run {self.folder}/k.json")[0], 0)

    def test_a_whole_program_with_a_tiled_product(self):
        (self.folder / "gemm.cu").write_text(PROGRAM)
        subprocess.run([GPUDOCTOR, "init", "gemm.cu"], cwd=self.folder, check=True)
        status, report = gpudoctor(f"run {self.folder}/gemm.json")
        self.assertEqual((status, report["findings"]), (0, []))

    def test_a_long_sum_is_put_down_to_rounding(self):
        arguments = [
            {"name": "x", "count": 4096, "fill": 0.1},
            {"name": "sums", "count": 32, "check": "4096 * x[0]"},
        ]
        [(cause, summary)] = self.causes("total", arguments)
        self.assertEqual(cause, "wrong-result")
        self.assertIn("rounding in float32", summary)

    def test_an_instruction_of_hopper_alone(self):
        if gpudoctor("probe")[1]["devices"][0]["compute_capability"] != "9.0":
            self.skipTest("the GPU is no Hopper")
        source = '__global__ void fence() { asm volatile("wgmma.fence.sync.aligned;"); }'
        (self.folder / "k.cu").write_text(source)
        self.assertEqual(self.causes("fence", [], block=128), [])


if __name__ == "__main__":
    main()
