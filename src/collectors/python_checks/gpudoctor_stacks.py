"""Takes the Python stack of each operation, and finds its lines only for the few that are shown."""

from __future__ import annotations

import dis
import sys
from types import CodeType, FrameType
from typing import Any

from gpudoctor_results import Json, site_of

DEEPEST_STACK = 256

# Each frame's code and then its instruction's offset, from the innermost frame on. A frame itself
# would keep its tensors alive.
Stack = list[Any]


def current_stack(skipped: int, end: CodeType | None = None) -> Stack:
    """Leaves out that many frames from the caller's on, and those from `end` outwards."""
    stack: Stack = []
    frame: FrameType | None = sys._getframe(skipped + 1)
    for _ in range(DEEPEST_STACK):
        if frame is None or (code := frame.f_code) is end:
            break
        stack.append(code)
        stack.append(frame.f_lasti)
        frame = frame.f_back
    return stack


def innermost(stack: Stack, frames: int) -> list[CodeType]:
    return stack[: 2 * frames : 2]


def line_at(code: CodeType, offset: int) -> int:
    starts = [line for start, line in dis.findlinestarts(code) if start <= offset and line]
    return starts[-1] if starts else code.co_firstlineno


def site_of_stack(stack: Stack) -> Json:
    return site_of(
        (code.co_filename, line_at(code, offset), code.co_name)
        for code, offset in zip(stack[::2], stack[1::2])
    )
