"""Runs a backward pass on one GPU in the thread that calls it, as PyTorch does on the CPU.

PyTorch would hand the pass to a thread of its own and wait. On virtual machines, that change of
threads nearly doubled the time of a checked step.
"""

from __future__ import annotations

from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]


def keep_backward_in_caller(checker: Any) -> None:
    run = getattr(torch.autograd, "_engine_run_backward", None)  # from PyTorch 2.3 on
    if run is None:
        return

    def run_backward(*arguments: Any, **options: Any) -> Any:
        if not checker.check.active:
            return run(*arguments, **options)
        checker.guarded(checker.steps.note_caller, run_backward.__code__)
        # The threads of several GPUs may wait for each other.
        if len(checker.tracer.ranges.gpus) > 1:
            return run(*arguments, **options)
        with torch.autograd.set_multithreading_enabled(False):
            return run(*arguments, **options)

    torch.autograd._engine_run_backward = run_backward
