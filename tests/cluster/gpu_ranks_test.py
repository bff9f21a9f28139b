"""Four PyTorch ranks on one real GPU, under mpirun and torchrun. Exits 77 without a GPU.

GPUDOCTOR names the executable. The Python that runs this must have PyTorch.
"""

import importlib.util
import shutil
import sys
import unittest

from jobs import HERE, MPIRUN, JobTest, skip


class PyTorchRanks:
    def program(self, deed):
        return [sys.executable, "-B", str(HERE / "gpu_rank.py"), deed, str(self.folder / "meeting")]

    def test_launcher_inside_watch_names_rank_2(self):
        result = self.launcher_inside(self.launcher, self.program("fault"))
        print(self.assert_rank_2(result, "device-assert", "nll_loss"))

    def test_watch_inside_launcher_names_rank_2(self):
        result = self.watch_inside(self.launcher, self.program("fault"))
        print(self.assert_rank_2(result, "device-assert", "nll_loss"))

    def test_launcher_inside_watch_passes_a_healthy_job(self):
        self.assert_clean(self.launcher_inside(self.launcher, self.program("healthy")))

    def test_watch_inside_launcher_passes_a_healthy_job(self):
        self.assert_clean(self.watch_inside(self.launcher, self.program("healthy")))


@unittest.skipUnless(shutil.which("mpirun"), "Open MPI is not installed")
class OpenMpi(PyTorchRanks, JobTest):
    launcher = MPIRUN


class Torchrun(PyTorchRanks, JobTest):
    launcher = (
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=4",
        "--master-addr=127.0.0.1",
        "--no-python",
    )


if __name__ == "__main__":
    if importlib.util.find_spec("torch") is None:
        skip("PyTorch is not installed")
    unittest.main(verbosity=2)
