"""Queues the least and the most of each tensor on its device, and reads many of them at once."""

from __future__ import annotations

from typing import Any, Protocol

import torch  # type: ignore[import-not-found, unused-ignore]

PAIRS_IN_A_CHUNK = 256


class Range(Protocol):
    least: float
    most: float


class Table:
    """The results of one stream and type. They are reused, because allocating costs more."""

    def __init__(self) -> None:
        self.chunks: list[Any] = []
        self.pairs: list[tuple[Any, Any]] = []
        self.waiting: list[Range] = []

    def measure(self, tensor: Any, result: Range) -> None:
        index = len(self.waiting)
        if index == len(self.pairs):
            # A tensor from inference mode could not be written outside it.
            with torch.inference_mode(False):
                chunk = torch.empty(2 * PAIRS_IN_A_CHUNK, dtype=tensor.dtype, device=tensor.device)
                numbers = chunk.unbind()
            self.chunks.append(chunk)
            self.pairs += zip(numbers[::2], numbers[1::2])
        torch.aminmax(tensor, out=self.pairs[index])
        self.waiting.append(result)

    def read(self) -> None:
        used = self.chunks[: (len(self.waiting) - 1) // PAIRS_IN_A_CHUNK + 1]
        numbers = torch.cat(used)[: 2 * len(self.waiting)].tolist()
        for result, least, most in zip(self.waiting, numbers[::2], numbers[1::2]):
            result.least, result.most = least, most
        self.waiting.clear()


class Ranges:
    def __init__(self) -> None:
        self.tables: dict[tuple[tuple[int, int, int] | None, Any], Table] = {}
        self.gpus: set[int] = set()

    def measure(self, tensor: Any, result: Range) -> None:
        """`read` fills in the result."""
        if not tensor.is_contiguous():
            # aminmax would copy a transposed tensor.
            tensor = tensor.permute(sorted(range(tensor.dim()), key=tensor.stride, reverse=True))
        stream = torch._C._cuda_getCurrentStream(tensor.get_device()) if tensor.is_cuda else None
        key = stream, tensor.dtype
        if (table := self.tables.get(key)) is None:
            table = self.tables[key] = Table()
            if stream is not None:
                self.gpus.add(tensor.get_device())
        table.measure(tensor, result)

    def read(self) -> None:
        for (stream, _), table in self.tables.items():
            if not table.waiting:
                continue
            # To wait for the whole device could deadlock with a receive that awaits our next send.
            if stream is not None:
                number, index, kind = stream
                torch.cuda.Stream(
                    stream_id=number, device_index=index, device_type=kind
                ).synchronize()
            table.read()
