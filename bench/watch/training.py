"""Training steps for overhead.py. For each line "<task> <count>" it answers "done <seconds>"."""

import os
import sys
import time

import torch  # type: ignore[import-not-found, unused-ignore]
from torch import nn


class Training:
    """Six linear layers with AdamW."""

    def __init__(self, width: int, batch: int) -> None:
        layers: list[nn.Module] = []
        for _ in range(6):
            layers += [nn.Linear(width, width, device="cuda"), nn.ReLU()]
        self.model = nn.Sequential(*layers)
        self.optimizer = torch.optim.AdamW(self.model.parameters())
        self.inputs = torch.randn(batch, width, device="cuda")
        self.targets = torch.randn(batch, width, device="cuda")

    def run(self, steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            self.optimizer.zero_grad()
            nn.functional.mse_loss(self.model(self.inputs), self.targets).backward()
            self.optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter() - start


class Hoard:
    """Many small tensors that stay alive."""

    def __init__(self) -> None:
        self.tensors: list[torch.Tensor] = []

    def run(self, steps: int) -> float:
        start = time.perf_counter()
        self.tensors += [torch.empty(1, device="cuda") for _ in range(steps)]
        return time.perf_counter() - start


def main() -> None:
    torch.manual_seed(0)
    tasks: dict[str, Training | Hoard] = {
        "launch-bound": Training(128, 64),
        "compute-bound": Training(2048, 2048),
        "keep-tensors": Hoard(),
    }
    for work in tasks.values():
        work.run(2)
    print("ready", os.getpid(), flush=True)
    for line in sys.stdin:
        task, steps = line.split()
        print("done", tasks[task].run(int(steps)), flush=True)


if __name__ == "__main__":
    main()
